// SPDX-License-Identifier: MIT
#include "decode/config.h"
#include "import/formats/lspci/listing.h"

static void continue_register(struct listing *listing, const char *text)
{
	const char *colon = strpbrk(text, ": ");

	/* Newer versions of lspci go on with DevCtl2 after this label. */
	if (colon && *colon == ':' && !scan_text(text, "AtomicOps"))
		listing->current = NULL;
	if (listing->current && listing->current->read && listing->current->occurs != REPEATED)
		listing->current->read(listing, text);
}

/* A grep has dropped a heading. Without its own, the first ACSCtl may be a stranger's too. */
static void meet_repeat(struct listing *listing, const struct detail *detail)
{
	if (streq(detail->label, "ACSCtl:") && !listing_has(listing, CAPABILITY_ACS))
		listing->acs_control = (struct flags){};
	listing->broken = listing->closed = true;
}

/* What is left of "x16" or "nvidia" would read as a narrow link or as another driver. */
static bool is_cut_misleadingly(const struct line *line, const char *value)
{
	const char *lost = scan_text(" nvidia", value);

	if (!lost)
		lost = scan_text(" pcieport", value);

	return line->cut && (at_line_end(scan_until(value, "Width x1")) || (lost && *lost));
}

enum listed listing_add(struct listing *listing, const struct line *line)
{
	const struct detail *detail = detail_find(line->text);
	const char *value;
	uint32_t bit;

	if (!detail) {
		if (!listing->closed)
			continue_register(listing, line->text);
		return LISTED_FOREIGN;
	}
	bit = detail_bit(detail);
	if (detail->occurs == FIRST && (listing->details_seen & bit) && !listing->broken)
		return LISTED_HEADLESS;
	if (listing->closed)
		return LISTED_OWN;
	if (detail->occurs != REPEATED && (listing->details_seen & bit)) {
		meet_repeat(listing, detail);
		return LISTED_OWN;
	}
	listing->details_seen |= bit;
	listing->unfiltered |= detail->occurs == FIRST;
	listing->current = detail;
	value = line->text + strlen(detail->label);
	if (detail->read && !is_cut_misleadingly(line, value))
		detail->read(listing, value + (*value == ' '));
	if (line->cut && strstr(line->text, "IOMMU group"))
		listing->group.known = false;
	return LISTED_OWN;
}

bool line_ends_output(const struct line *line)
{
	return scan_text(line->text, "```") || scan_text(line->text, "~~~") ||
	       scan_text(line->text, "____") || streq(line->text, "--") || line_is_command(line);
}

/* lspci reads the wrong word of these ports' ACS. Without -nn only their names tell them. */
static bool acs_is_misread(const struct function *fn)
{
	if (fn->device || fn->vendor != VENDOR_INTEL || fn->type != PORT_ROOT || !fn->name)
		return config_acs_is_wide(fn);
	return strstr(fn->name, "Sunrise Point") || scan_text(fn->name, "100 Series") ||
	       scan_text(fn->name, "200 Series");
}

/* A PCI Express function that shows no extended capability may have had them out of reach. */
static bool shows_all_capabilities(const struct listing *listing)
{
	return listing->unfiltered && !listing->broken && listing->capabilities_seen &&
	       listing_has(listing, CAPABILITY_EXPRESS) ==
		       listing_has(listing, CAPABILITY_FIRST_EXTENDED);
}

void listing_settle(struct listing *listing, bool whole)
{
	struct function *fn = &listing->fn;
	uint32_t control = listing->acs_control.set;

	if (listing->acs_control.seen == ACS_STANDARD_BITS && !acs_is_misread(fn))
		fn->acs = (struct acs){ PRESENT, listing->acs_capability.set | control, control };
	if (listing->aer_status.seen && listing->aer_mask.seen == listing->aer_status.seen)
		fn->aer_uncorrectable = opt_of(listing->aer_status.set & ~listing->aer_mask.set);
	if (!(whole || listing->closed) || !shows_all_capabilities(listing))
		return;
	if (!listing_has(listing, CAPABILITY_ACS) && !listing->acs_capability.seen)
		fn->acs.presence = ABSENT;
	if (!listing_has(listing, CAPABILITY_ATS))
		fn->ats_enabled = TRI_NO;
	if (!listing_has(listing, CAPABILITY_DPC))
		fn->dpc_triggered = TRI_NO;
	if (!listing_has(listing, CAPABILITY_EXPRESS) && fn->secondary.known)
		fn->type = PORT_BRIDGE;
}
