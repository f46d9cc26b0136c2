// SPDX-License-Identifier: MIT
/* Prints the name of each XML element in each file of an archive, with the release's libraries. */
#include <archive.h>
#include <archive_entry.h>
#include <err.h>
#include <expat.h>
#include <stdio.h>

static void print_element(void *entry, const char *name, const char **attributes)
{
	printf("%s %s\n", archive_entry_pathname(entry), name);
}

static void read_entry(struct archive *archive, struct archive_entry *entry)
{
	XML_Parser parser = XML_ParserCreate(NULL);
	char block[4096];
	la_ssize_t size;

	XML_SetUserData(parser, entry);
	XML_SetStartElementHandler(parser, print_element);
	do {
		size = archive_read_data(archive, block, sizeof(block));
		if (size < 0)
			errx(1, "%s", archive_error_string(archive));
		if (XML_Parse(parser, block, size, size == 0) != XML_STATUS_OK)
			errx(1, "%s", XML_ErrorString(XML_GetErrorCode(parser)));
	} while (size);
	XML_ParserFree(parser);
}

int main(int argc, char **argv)
{
	struct archive *archive = archive_read_new();
	struct archive_entry *entry;
	int status;

	/* Anything but ARCHIVE_OK means that it would run a program in place of a library. */
	if (archive_read_support_filter_gzip(archive) != ARCHIVE_OK ||
	    archive_read_support_filter_xz(archive) != ARCHIVE_OK ||
	    archive_read_support_filter_zstd(archive) != ARCHIVE_OK)
		errx(1, "%s", archive_error_string(archive));
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);

	status = archive_read_open_filename(archive, argv[1], 4096);
	while (status == ARCHIVE_OK) {
		status = archive_read_next_header(archive, &entry);
		if (status == ARCHIVE_OK)
			read_entry(archive, entry);
	}
	if (status != ARCHIVE_EOF)
		errx(1, "%s", archive_error_string(archive));
	return archive_read_free(archive);
}
