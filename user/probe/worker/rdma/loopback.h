/* SPDX-License-Identifier: MIT */
/* Checked data between an open GPU's memory and an adapter. */
#pragma once

#include "probe/worker/buffer.h"

/* Obeys mailbox.loopback. */
void loopback_run(struct mailbox *mailbox);

/* A descriptor of a GPU's @buffer, which is whole pages; or -1, and CUDA's reason in @error. */
int buffer_export_dma_buf(const struct buffer *buffer, struct cu_error *error);
