// SPDX-License-Identifier: MIT
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "import/input/sosreport.h"
#include "import/input/walk.h"

#define NAME_KEPT 400 /* of a member's path, so that a message has room for the rest */
#define BLOCK_SIZE (64 << 10)

/*
 * Left to choose, libarchive would stack decompressors, and what one gave to the next could not be
 * counted. So each layer is opened as the one thing that it is.
 */
static const struct packing {
	size_t offset, length;
	const char *magic;
	int filter;
	int (*format)(struct archive *archive);
} packings[] = {
	{ 0, 3, "\x1f\x8b\x08", ARCHIVE_FILTER_GZIP, archive_read_support_format_raw },
	{ 0, 6,
	  "\xfd"
	  "7zXZ",
	  ARCHIVE_FILTER_XZ, archive_read_support_format_raw },
	{ 0, 4, "\x28\xb5\x2f\xfd", ARCHIVE_FILTER_ZSTD, archive_read_support_format_raw },
	{ 0, 4, "\x50\x2a\x4d\x18", ARCHIVE_FILTER_ZSTD,
	  archive_read_support_format_raw }, /* pzstd */
	{ 0, 4, "PK\3\4", ARCHIVE_FILTER_NONE, archive_read_support_format_zip_streamable },
	{ 257, 6, "ustar", ARCHIVE_FILTER_NONE, archive_read_support_format_tar },
	{ 257, 8, "ustar  ", ARCHIVE_FILTER_NONE, archive_read_support_format_tar }, /* GNU */
};

struct layer {
	struct source *source;
	char block[BLOCK_SIZE];
};

static int walk_source(struct file_walk *walk, struct source *source, bool is_member);

static int count_member(struct file_walk *walk, struct source *container)
{
	if (++walk->member_count <= MEMBER_MAX)
		return 0;
	return source_refuse(
		container,
		"more than %d files in directories and archives, which is the limit; give only those that bear on the GPUs",
		MEMBER_MAX);
}

/* Dot files are those of editors and version control, and the twins that macOS adds. */
static bool is_wanted(const char *path, const char *name)
{
	for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
		if ((dot == path || dot[-1] == '/') && dot[1] != '/' && dot[1] != '.')
			return false;
	return sosreport_wants(name);
}

static const char *name_member(struct file_walk *walk, const char *container, const char *path)
{
	_cleanup_(pool_release) struct pool scratch = {};
	const char *name;

	path = text_without(path, "./");
	name = pool_printf(&scratch, "%s/%s", container, path);
	if (!is_wanted(path, name))
		return NULL;
	if (strlen(name) > NAME_KEPT)
		return pool_printf(walk->pool, "%.*s...%s", NAME_KEPT / 4, name,
				   strchr(name, '\0') - NAME_KEPT * 3 / 4);
	return pool_printf(walk->pool, "%s", name);
}

static la_ssize_t feed_layer(struct archive *archive, void *data, const void **block)
{
	struct layer *layer = data;
	ssize_t count = source_read(layer->source, layer->block, BLOCK_SIZE);

	*block = layer->block;
	return count < 0 ? ARCHIVE_FATAL : count;
}

static int walk_members(struct file_walk *walk, struct source *container, struct archive *archive)
{
	struct archive_entry *entry;
	int result;

	/* A warning is of a name that this locale cannot spell, or of an odd attribute. */
	while ((result = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
	       result == ARCHIVE_WARN) {
		struct source member = { .budget = &walk->budget, .archive = archive };
		const char *path = archive_entry_pathname(entry);
		bool is_zip = archive_format(archive) == ARCHIVE_FORMAT_ZIP;
		int status = count_member(walk, container);

		if (status < 0)
			return status;
		member.total = is_zip ? TOTAL_UNPACKED : TOTAL_NONE;
		if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
			member.name = name_member(walk, container->name, path ? path : "?");
		if (member.name)
			status = walk_source(walk, &member, true);
		else
			member.name = container->name;
		/* To find where such a member ends it must be unpacked, and that has to count. */
		if (status == 0 && is_zip)
			status = source_drain(&member);
		if (status < 0)
			return status;
	}
	/* A decompressor checks its data only at the end, which lies beyond a tar's last member. */
	return result == ARCHIVE_EOF ? source_drain(container) : source_damaged(container, archive);
}

static int walk_compressed(struct file_walk *walk, struct source *packed, struct archive *archive,
			   bool is_member)
{
	struct source source = { packed->name, &walk->budget, TOTAL_UNPACKED, archive };
	struct archive_entry *entry;
	int result = archive_read_next_header(archive, &entry);

	source.ended = result == ARCHIVE_EOF;
	if (result != ARCHIVE_OK && !source.ended)
		return source_damaged(packed, archive);
	return walk_source(walk, &source, is_member);
}

static int walk_packed(struct file_walk *walk, struct source *source, const struct packing *packing,
		       bool is_member)
{
	struct archive *archive = archive_read_new();
	struct layer layer;
	int status;

	if (!archive)
		return source_fail(source, ENOMEM);
	layer.source = source;
	walk->depth++;
	packing->format(archive);
	archive_read_support_format_empty(archive);
	/*
	 * Data that ends before its first block would pass for an empty file, but for the message.
	 */
	if (archive_read_append_filter(archive, packing->filter) != ARCHIVE_OK ||
	    archive_read_open(archive, &layer, NULL, feed_layer, NULL) != ARCHIVE_OK ||
	    archive_error_string(archive))
		status = source_damaged(source, archive);
	else if (packing->filter == ARCHIVE_FILTER_NONE)
		status = walk_members(walk, source, archive);
	else
		status = walk_compressed(walk, source, archive, is_member);
	walk->depth--;
	archive_read_free(archive);
	return status;
}

static int walk_source(struct file_walk *walk, struct source *source, bool is_member)
{
	int status = source_peek(source);

	if (status < 0)
		return status;
	for_each(packing, packings, ARRAY_SIZE(packings)) {
		if (memcmp(source->head + packing->offset, packing->magic, packing->length) != 0)
			continue;
		if (walk->depth == NESTING_MAX)
			return source_refuse(
				source,
				"more than %d layers of archives and compression, which is the limit; unpack it and give the files",
				NESTING_MAX);
		return walk_packed(walk, source, packing, is_member);
	}
	return walk->visit(walk->data, source, is_member);
}

/* Reading this machine's own sysfs can wake a device, and some files of /proc never end. */
static bool is_live(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 &&
	       (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC);
}

static int walk_file(struct file_walk *walk, const char *path, const char *name)
{
	struct source source = { name, &walk->budget, TOTAL_STORED };
	struct stat file;
	int status;

	if (!name || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return 0;
	source.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (source.fd < 0)
		return source_fail(&source, errno);
	status = is_live(source.fd) ? 0 : walk_source(walk, &source, true);
	close(source.fd);
	return status;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* A link to a file is followed. One to a directory is not, since sysfs is full of loops. */
static int walk_directory(struct file_walk *walk, struct source *source)
{
	char *root = pool_printf(walk->pool, "%s", source->name);
	const char *name;
	FTSENT *entry;
	int status = 0;
	FTS *tree;

	for (size_t end = strlen(root); end > 1 && root[end - 1] == '/'; end--)
		root[end - 1] = '\0';
	name = sosreport_name_directory(walk->pool, root);
	tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			by_name);
	if (!tree)
		return source_fail(source, errno);
	while (status == 0 && (entry = fts_read(tree))) {
		const char *path = entry->fts_path + strlen(root);

		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			status = source_fail(&(struct source){ entry->fts_path, &walk->budget },
					     entry->fts_errno);
		else if (entry->fts_level && *entry->fts_name == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_DP)
			status = count_member(walk, source);
		if (status == 0 && (entry->fts_info == FTS_F || entry->fts_info == FTS_SL))
			status = walk_file(walk, entry->fts_path,
					   name_member(walk, name, path + (*path == '/')));
	}
	fts_close(tree);
	return status;
}

const char *input_name(const struct input *input)
{
	return streq(input->path, "-") ? "standard input" : input->path;
}

void input_release(struct input *input)
{
	free(input->spool.data);
	if (input->is_spooled && input->fd >= 0)
		close(input->fd);
}

static int walk_spool(struct file_walk *walk, struct source *source, struct input *input)
{
	if (input->spool.overflowed)
		return source_refuse(
			source,
			"telling its hosts apart takes a second reading, and more than %d MiB from a pipe is not kept; give it as a file, which may be compressed",
			SPOOL_MAX_MIB);
	source->fd = input->fd;
	source->spool = &input->spool;
	return walk_source(walk, source, false);
}

int walk_input(struct file_walk *walk, struct input *input)
{
	struct source source = { input_name(input), &walk->budget, TOTAL_STORED };
	bool is_standard = streq(input->path, "-");
	struct stat file;
	int status;

	if (input->is_spooled)
		return walk_spool(walk, &source, input);
	source.fd = is_standard ? dup(STDIN_FILENO) : open(input->path, O_RDONLY | O_CLOEXEC);
	if (source.fd < 0)
		return source_fail(&source, errno);
	if (fstat(source.fd, &file) < 0) {
		status = source_fail(&source, errno);
	} else if (S_ISDIR(file.st_mode) && !is_standard) {
		status = walk_directory(walk, &source);
	} else if (is_standard || !S_ISREG(file.st_mode)) {
		input->is_spooled = true;
		input->fd = source.fd;
		return walk_spool(walk, &source, input);
	} else {
		status = walk_source(walk, &source, false);
	}
	close(source.fd);
	return status;
}
