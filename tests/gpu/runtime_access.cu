// SPDX-License-Identifier: MIT
/* Prints the CUDA runtime's GPUs, and its answer for each ordered pair. */
#include <cuda_runtime.h>
#include <stdio.h>

int main(void)
{
	char from[32], to[32];
	int count, can;

	if (cudaGetDeviceCount(&count))
		return 1;
	for (int a = 0; a < count; a++)
		for (int b = 0; b < count; b++) {
			if (cudaDeviceGetPCIBusId(from, sizeof(from), a) ||
			    cudaDeviceGetPCIBusId(to, sizeof(to), b))
				return 1;
			if (a == b)
				printf("%s\n", from);
			else if (cudaDeviceCanAccessPeer(&can, a, b))
				return 1;
			else
				printf("%s %s %s\n", from, to, can ? "true" : "false");
		}
	return 0;
}
