// SPDX-License-Identifier: MIT
/* Prints what CUDA says of dma-buf on the first GPU, and what the loopback's export then gives. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "probe/worker/rdma/loopback.h"

int main(void)
{
	struct device device = {};
	struct buffer buffer = { &device, .size = MIB };
	struct cu_error error;
	int offered = 0, descriptor;

	if (libcuda_load()) {
		CU(cuInit, 0);
		CU(cuDeviceGet, &device.handle, 0);
		CU(cuDevicePrimaryCtxRetain, &device.context, device.handle);
		device_enter(&device);
		CU(cuMemAlloc_v2, &buffer.base, 8 * MIB + sizeof(struct tally));
	}
	if (cu_last_error.code)
		errx(2, "%s", cu_last_error.text);
	libcuda.cuDeviceGetAttribute(&offered, CU_EXPORTS_DMA_BUF, device.handle);
	descriptor = buffer_export_dma_buf(&buffer, &error);
	printf("%s: ", offered ? "offered" : "not offered");
	if (descriptor < 0)
		puts(error.text);
	else
		printf("%lld bytes\n", (long long)lseek(descriptor, 0, SEEK_END));
	return 0;
}
