/* SPDX-License-Identifier: MIT */
/* One line on the terminal that says what is being done. It is never written into a pipe. */
#pragma once

#include "base/util.h"

void progress_show(const char *format, ...) _printf_(1, 2);
void progress_clear(void);
