// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/progress.h"

/* 0 for no line. With the report piped to a pager, the terminal is the pager's. */
static int columns(void)
{
	struct winsize size;
	struct stat output;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || streq(getenv("TERM"), "dumb"))
		return 0;
	if (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode))
		return 0;
	return size.ws_col ? size.ws_col : 80;
}

void progress_show(const char *format, ...)
{
	int width = columns();
	char line[200];
	va_list args;

	if (!width)
		return;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	fprintf(stderr, "\r%.*s\033[K", width - 1, line);
}

void progress_clear(void)
{
	progress_show("%s", "");
}
