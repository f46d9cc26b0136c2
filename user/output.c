// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "report/json.h"
#include "report/prometheus.h"
#include "report/report.h"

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

int output_file(const char *path, printer *print, const struct diagnosis *diag, struct error *error)
{
	struct stat old;
	char *target;
	int status;

	if (!path)
		return 0;
	if (stat(path, &old) < 0) {
		/* node_exporter reads the metrics as another user. */
		status = replace_file(path, print == report_prometheus ? 0644 : mode_of_new_file(),
				      print, diag);
	} else if (S_ISREG(old.st_mode) && (target = realpath(path, NULL))) {
		status = replace_file(target, old.st_mode & 0777, print, diag);
		free(target);
	} else {
		status = print_and_close(fopen(path, "we"), print, diag, false);
	}
	return status ? error_set(error, -status, "cannot write %s: %s", path, strerror(-status)) :
			0;
}

/* @name is an address, a GPU's number, or that with "GPU" in front. */
static bool is_named(const struct end *end, const char *name)
{
	const char *digits = strncasecmp(name, "GPU", 3) == 0 ? name + 3 : name;
	char id[ADDRESS_SIZE];
	struct address address;

	if (*name && address_parse(name, &address) == strlen(name))
		return streq(end->id, address_format(address, id));
	if (!end->gpu)
		return false;
	snprintf(id, sizeof(id), "%u", end->gpu->index);
	return streq(digits, end->gpu->has_address ? id : end->id + 3);
}

static const struct pair *find_pair(const struct pair *pairs, size_t count,
				    const char *const names[static 2])
{
	for_each(pair, pairs, count)
		if (is_named(&pair->from, names[0]) && is_named(&pair->to, names[1]))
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
	*pair = find_pair(diag->pairs, diag->pair_count, names) ?:
			find_pair(diag->adapter_pairs, diag->adapter_pair_count, names);
	if (*pair)
		return 0;
	return error_set(error, EINVAL,
			 "--explain: '%s' and '%s' are no pair. Name two of the %zu GPUs by number "
			 "or address, or a GPU and an adapter on its switch",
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
