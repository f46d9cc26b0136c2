// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "import/source.h"

#define INPUT_MAX ((size_t)INPUT_MAX_MIB << 20)
#define FIRST_SIZE ((size_t)64 << 10)

static int cannot_read(const struct source *source, int code, struct error *error)
{
	return error_set(error, code,
			 "%s: %s; give a file such as the output of: sudo lspci -nnDvvvxxxx",
			 source->name, strerror(code));
}

static int read_all(struct source *source, gzFile file, size_t room, struct error *error)
{
	int count, problem;
	size_t size = 0;

	while (source->length == size) {
		char *larger;

		if (size > room)
			return error_set(error, E2BIG,
					 "%s: more than %d MiB of input after unpacking, which is "
					 "the limit; give only the parts that hold lspci's and "
					 "nvidia-smi's output",
					 source->name, INPUT_MAX_MIB);
		size = 2 * size + FIRST_SIZE < room ? 2 * size + FIRST_SIZE : room + 1;
		larger = realloc(source->text, size);
		if (!larger)
			return cannot_read(source, ENOMEM, error);
		source->text = larger;
		count = gzread(file, larger + source->length, size - source->length);
		source->length += count > 0 ? count : 0;
	}
	gzerror(file, &problem);
	if (problem == Z_ERRNO)
		return cannot_read(source, errno, error);
	if (problem != Z_OK)
		return error_set(error, EINVAL,
				 "%s: the gzip data is %s; ask for the file again, or unpack what "
				 "is left of it with zcat and give that",
				 source->name, problem == Z_BUF_ERROR ? "cut short" : "damaged");
	return 0;
}

int source_load(struct source *source, const char *path, size_t *total, struct error *error)
{
	bool standard = streq(path, "-");
	gzFile file = standard ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
	int status;

	*source = (struct source){ .name = standard ? "standard input" : path };
	if (!file)
		return cannot_read(source, errno ?: EIO, error);
	status = read_all(source, file, INPUT_MAX - *total, error);
	gzclose(file);
	*total += source->length;
	return status;
}

void source_release(struct source *source)
{
	free(source->text);
}
