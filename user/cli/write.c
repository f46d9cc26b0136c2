// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"
#include "cli/write.h"

static int print_and_close(FILE *file, const struct content *content, bool sync)
{
	int status;

	if (!file)
		return -errno;
	status = content->print(file, content->subject);
	if (!status && (fflush(file) == EOF || (sync && fsync(fileno(file)) < 0)))
		status = -errno;
	if (fclose(file) == EOF && !status)
		status = -errno;
	return status;
}

static mode_t mode_of_new_file(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static int replace_file(const char *path, mode_t mode, const struct content *content)
{
	_cleanup_(pool_release) struct pool pool = {};
	char *temporary = pool_printf(&pool, "%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), status;

	if (fd < 0)
		return -errno;
	fchmod(fd, mode);
	status = print_and_close(fdopen(fd, "w"), content, true);
	if (!status && rename(temporary, path) < 0)
		status = -errno;
	if (status)
		unlink(temporary);
	return status;
}

/* The descriptor on which this process already writes to @file, as after ">>log"; else -1. */
static int descriptor_of(const struct stat *file)
{
	DIR *folder = opendir("/proc/self/fd");
	int found = -1;

	if (!folder)
		return -1;
	for (const struct dirent *entry; found < 0 && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		struct stat open;

		if (fstat(fd, &open) == 0 && open.st_dev == file->st_dev &&
		    open.st_ino == file->st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			found = fd;
	}
	closedir(folder);
	return found;
}

bool file_is_replaced(const char *path)
{
	struct stat old;

	return stat(path, &old) < 0 || (S_ISREG(old.st_mode) && descriptor_of(&old) < 0);
}

static int write_file(const char *path, const struct content *content)
{
	struct stat old;
	char *target;
	int status;

	if (stat(path, &old) < 0)
		return replace_file(path, content->for_all ? 0644 : mode_of_new_file(), content);
	if (descriptor_of(&old) >= 0)
		return print_and_close(fdopen(dup(descriptor_of(&old)), "w"), content, false);
	if (!S_ISREG(old.st_mode))
		return print_and_close(fopen(path, "we"), content, false);
	target = realpath(path, NULL);
	status = target ? replace_file(target, old.st_mode & 0777, content) : -errno;
	free(target);
	return status;
}

static int cannot_write(const char *path, int status, struct error *error)
{
	return status ? error_set(error, -status, "cannot write %s: %s", path, strerror(-status)) :
			0;
}

int file_write(const char *path, const struct content *content, struct error *error)
{
	return path ? cannot_write(path, write_file(path, content), error) : 0;
}

/* Opening a stream could block, so only a file is really tried. */
static int try_path(const char *path)
{
	char target[PATH_MAX], temporary[PATH_MAX + sizeof(".XXXXXX")];
	struct stat old;
	int fd;

	if (!*path)
		return -ENOENT;
	if (stat(path, &old) == 0 && !file_is_replaced(path)) {
		if (S_ISDIR(old.st_mode))
			return -EISDIR;
		return descriptor_of(&old) >= 0 || access(path, W_OK) == 0 ? 0 : -errno;
	}
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", realpath(path, target) ? target : path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	close(fd);
	unlink(temporary);
	return 0;
}

int file_check(const char *path, struct error *error)
{
	return path ? cannot_write(path, try_path(path), error) : 0;
}
