/* SPDX-License-Identifier: MIT */
/* A change to a machine, as data. It can be made to a snapshot, or be spelled as a command. */
#pragma once

#include "model/snapshot.h"

enum edit_kind {
	EDIT_ACS,     /* the bits @mask of a port's ACS control become those of @value */
	EDIT_ATS,     /* a device uses ATS if @value is set, and otherwise stops */
	EDIT_IOMMU,   /* every device gets a domain of mode @iommu */
	EDIT_CMDLINE, /* the kernel's PCI and IOMMU options become @text */
};

struct edit {
	enum edit_kind kind;
	const struct function *fn; /* of the snapshot, or of one that it is a copy of */
	uint16_t value, mask;
	enum iommu_mode iommu;
	const char *text;
};

struct edits {
	struct edit *item;
	size_t count;
};

static inline void edits_add(struct pool *pool, struct edits *edits, struct edit edit)
{
	*pool_push(pool, edits->item, edits->count) = edit;
}

/* Visits the edits of one kind. */
#define for_each_edit(edit, edits, wanted)            \
	for_each(edit, (edits)->item, (edits)->count) \
		if ((edit)->kind == (wanted))

/* The ACS control that the port of @edit has afterwards. */
static inline uint16_t edit_control(const struct edit *edit)
{
	return (edit->fn->acs.control & ~edit->mask) | (edit->value & edit->mask);
}

/*
 * Fills the zeroed @copy from the linked @snap, less its baseline. The two share their text, so
 * the copy must not outlive @snap.
 */
void snapshot_copy(struct snapshot *copy, const struct snapshot *snap);

void snapshot_edit(struct snapshot *snap, const struct edits *edits);
