/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * dlopen() for a library of NVIDIA's driver: the system's, or else the GPU Operator's. After NULL,
 * dlerror() says why.
 */
void *library_open(const char *name);
