// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "report/export/json.h"
#include "report/export/prometheus.h"
#include "report/report.h"

typedef int printer(FILE *out, const struct diagnosis *diag);

static int print_and_close(FILE *file, printer *print, const struct diagnosis *diag, bool sync)
{
	int status;

	if (!file)
		return -errno;
	status = print(file, diag);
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

static int replace_file(const char *path, mode_t mode, printer *print, const struct diagnosis *diag)
{
	_cleanup_(pool_release) struct pool pool = {};
	char *temporary = pool_printf(&pool, "%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), status;

	if (fd < 0)
		return -errno;
	fchmod(fd, mode);
	status = print_and_close(fdopen(fd, "w"), print, diag, true);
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

/* A new or a regular file is replaced. Anything else is a stream, and is only added to. */
static bool is_replaced(const char *path)
{
	struct stat old;

	return stat(path, &old) < 0 || (S_ISREG(old.st_mode) && descriptor_of(&old) < 0);
}

static int write_file(const char *path, printer *print, const struct diagnosis *diag)
{
	struct stat old;
	char *target;
	int status;

	/* node_exporter reads the metrics as another user. */
	if (stat(path, &old) < 0)
		return replace_file(path, print == report_prometheus ? 0644 : mode_of_new_file(),
				    print, diag);
	if (descriptor_of(&old) >= 0)
		return print_and_close(fdopen(dup(descriptor_of(&old)), "w"), print, diag, false);
	if (!S_ISREG(old.st_mode))
		return print_and_close(fopen(path, "we"), print, diag, false);
	target = realpath(path, NULL);
	status = target ? replace_file(target, old.st_mode & 0777, print, diag) : -errno;
	free(target);
	return status;
}

static int cannot_write(const char *path, int status, struct error *error)
{
	return status ? error_set(error, -status, "cannot write %s: %s", path, strerror(-status)) :
			0;
}

static int output_file(const char *path, printer *print, const struct diagnosis *diag,
		       struct error *error)
{
	return path ? cannot_write(path, write_file(path, print, diag), error) : 0;
}

/* Opening a stream could block, so only a file is really tried. */
static int try_path(const char *path)
{
	char target[PATH_MAX], temporary[PATH_MAX + sizeof(".XXXXXX")];
	struct stat old;
	int fd;

	if (!*path)
		return -ENOENT;
	if (stat(path, &old) == 0 && !is_replaced(path)) {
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

int output_check(const struct options *options, struct error *error)
{
	const char *paths[] = { options->save, options->html, options->prometheus };
	int status = 0;

	for (size_t i = 0; i < ARRAY_SIZE(paths) && !status; i++)
		if (paths[i])
			status = cannot_write(paths[i], try_path(paths[i]), error);
	return status;
}

int output_early(const struct options *options, const struct diagnosis *diag, struct error *error)
{
	if (!options->save || !is_replaced(options->save))
		return 0;
	return output_file(options->save, report_json, diag, error);
}

/* @name is an address, the kernel's name for a device, a GPU's number, or that with "GPU" in front.
 */
static bool is_named(const struct endpoint *end, const char *name)
{
	const char *digits = strncasecmp(name, "GPU", 3) == 0 ? name + 3 : name;
	char id[ADDRESS_SIZE];
	struct address address;

	if (*name && address_parse(name, &address) == strlen(name))
		return streq(end->id, address_format(address, id));
	if (!end->gpu)
		return streq(name, endpoint_label(end));
	return streq(digits, end->name + strlen("GPU"));
}

static const struct pair *find_pair(const struct diagnosis *diag, const char *const names[static 2])
{
	for_each_peer_pair(pair, diag)
		if (is_named(pair->from, names[0]) && is_named(pair->to, names[1]))
			return pair;
	return NULL;
}

int output_find_pair(const struct options *options, const struct diagnosis *diag,
		     const struct pair **pair, struct error *error)
{
	const char *const *names = options->explain;

	*pair = NULL;
	if (!names[0])
		return 0;
	*pair = find_pair(diag, names);
	if (*pair)
		return 0;
	return error_set(
		error, EINVAL,
		"--explain: '%s' and '%s' are no pair. Name two of the %zu GPUs by number or address, or a GPU and an adapter or drive on its switch",
		names[0], names[1], diag->snap->gpu_count);
}

int output_finish(int status, struct error *error)
{
	if (!status && fflush(stdout) == EOF)
		status = -errno;
	return status ?
		       error_set(error, -status, "cannot write the report: %s", strerror(-status)) :
		       0;
}

static int print_report(const struct options *options, const struct diagnosis *diag,
			struct error *error)
{
	printer *print = options->json ? report_json : options->brief ? report_brief : report_text;
	const struct pair *pair;

	if (options->fix || options->pick)
		return 0;
	return output_find_pair(options, diag, &pair, error) ?:
		       output_finish(pair ? report_explain(stdout, diag, pair) :
					    print(stdout, diag),
				     error);
}

int output_all(const struct options *options, const struct diagnosis *diag, struct error *error)
{
	/* Files first: a reader that closes the pipe early ends the program. */
	int saved = output_file(options->save, report_json, diag, error);
	int page = output_file(options->html, report_html, diag, error);
	int metrics = output_file(options->prometheus, report_prometheus, diag, error);

	return print_report(options, diag, error) ?: metrics ?: page ?: saved;
}
