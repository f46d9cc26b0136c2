// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "collect/file.h"

/* Expands the calling function's own arguments. */
#define FORMAT_PATH(path, format)                            \
	do {                                                 \
		va_list args;                                \
		va_start(args, format);                      \
		vsnprintf(path, sizeof(path), format, args); \
		va_end(args);                                \
	} while (0)

int file_open(const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool file_exists(const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;

	FORMAT_PATH(path, format);
	return lstat(path, &status) == 0;
}

char *file_read(struct contents *contents, const char *format, ...)
{
	char path[PATH_MAX], *text = contents->text;
	size_t length;
	FILE *file;
	int failure;

	FORMAT_PATH(path, format);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	length = fread(text, 1, sizeof(contents->text) - 1, file);
	failure = ferror(file) ? errno : 0;
	fclose(file);

	text[length - (length && text[length - 1] == '\n')] = '\0';
	errno = failure;
	return failure ? NULL : text;
}

struct opt file_number(const char *format, ...)
{
	struct contents contents;
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return number_of(file_read(&contents, "%s", path));
}

struct opt number_of(const char *text)
{
	if (!text || !isdigit((unsigned char)*text))
		return (struct opt){};
	return opt_of(strtoul(text, NULL, 0));
}

const char *value_after(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, strlen(key)) == 0)
			return line + strlen(key);
	}
	return NULL;
}

bool range_next(const char **list, uint32_t *first, uint32_t *last)
{
	char *end;

	if (!isdigit((unsigned char)**list))
		return false;
	*first = *last = strtoul(*list, &end, 10);
	if (*end == '-')
		*last = strtoul(end + 1, &end, 10);
	*list = end + (*end == ',');
	return true;
}
