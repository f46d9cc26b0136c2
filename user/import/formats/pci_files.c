// SPDX-License-Identifier: MIT
/* Copies of a function's files in /proc/bus/pci and sysfs, as a sosreport holds them. */
#include "decode/config.h"
#include "import/join/functions.h"

struct pci_file {
	struct function fn;
	struct place place;
	struct pci_file *next;
};

struct pci_files {
	struct pci_file *first;
};

static const char *last_but(const char *name, int count)
{
	const char *at = strchr(name, '\0');

	while (at > name && (at[-1] != '/' || count-- > 0))
		at--;
	return at;
}

/* "0000:03:08.0/config", or in /proc "03/08.0" and "0001:03/08.0". */
static bool find_address(const char *name, struct address *address)
{
	char text[32] = {}, *slash;

	memccpy(text, last_but(name, 1), '\0', sizeof(text) - 1);
	if (scan_text(scan_address(text, address), "/"))
		return true;
	slash = strchr(text, '/');
	if (slash)
		*slash = ':';
	return at_line_end(scan_address(text, address));
}

static int read_file(struct import *import, void *state, const char *name, const char *bytes,
		     size_t length)
{
	struct pci_files *copies = state;
	struct function fn = {};
	struct pci_file *copy;
	uint32_t node;

	if (!find_address(name, &fn.address))
		return 0;
	if (!streq(last_but(name, 0), "numa_node"))
		config_decode(&fn, (const uint8_t *)bytes, length);
	else if (scan_uint(bytes, &node))
		fn.numa_node = opt_of(node);
	if (!fn.vendor && !fn.numa_node.known)
		return 0;
	copy = pool_alloc(&import->pool, 1, sizeof(*copy));
	*copy = (struct pci_file){ fn, { name, 1 }, copies->first };
	copies->first = copy;
	return import_claim(import, copy->place);
}

/* They are joined last, because lspci gives the kernel's view of IDs, with any quirk applied. */
static int join_copies(struct import *import, void *state)
{
	const struct pci_files *copies = state;

	for (struct pci_file *copy = copies->first; copy; copy = copy->next) {
		const struct function *listed =
			snapshot_find_function(import->snap, copy->fn.address);
		int status;

		if (listed && listed->device && listed->class)
			copy->fn.class = listed->class;
		status = functions_join(import, &copy->fn, copy->place);
		if (status < 0)
			return status;
	}
	return 0;
}

const struct reader pci_files_reader = {
	.state_size = sizeof(struct pci_files),
	.end = join_copies,
	.files = (const char *const[]){ "*bus/pci/*/[01][0-9a-f].[0-7]",
					"*:[01][0-9a-f].[0-7]/config",
					"*:[01][0-9a-f].[0-7]/numa_node", NULL },
	.file = read_file,
};
