// SPDX-License-Identifier: MIT
/*
 * Data and then a flag, as NCCL signals. A path that lets the flag overtake the data, or that
 * holds a flag back, passes every test that waits for a copy to end before it looks.
 */
#include "probe/worker/engine.h"

#define BLOCKS 4 /* few, so that the receiver is always waiting at the next flag */

void flag_run(const struct batch *batch)
{
	const struct copy *copy = batch->copies;
	const struct device *receiver = copy->target;
	const struct buffer *buffer = &copy->destination;
	struct transfer *transfer = copy->transfer;
	struct tally *tally = receiver->control->tallies;
	uint64_t seed = pattern_at(copy->seed, ROUND_SHIFT); /* as the buffer was poisoned */
	size_t messages = buffer->size / sizeof(uint64_t) / (MESSAGE_WORDS + 1);

	messages -= messages % MESSAGE_WORDS; /* so that the flags fill whole pages too */
	if (!receiver->has_kernels || !messages)
		return;
	/* The sender is queued first, so that the receiver never waits for the CPU. */
	round_hold(batch);
	device_launch(copy->actor, KERNEL_SIGNAL, BLOCKS, copy->timed->stream,
		      (uint64_t[4]){ buffer->base, messages, seed });
	round_hold_stream(receiver, receiver->stream);
	tally_queue(receiver, KERNEL_POLL, BLOCKS, buffer->base, messages, seed, tally);
	round_release(batch);
	round_finish(batch);

	transfer_judge(transfer, *tally, messages * MESSAGE_WORDS);
	transfer->missing_flags = messages - (tally->good + tally->stale) / MESSAGE_WORDS;
}
