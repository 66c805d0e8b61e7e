/* The memory that spoor shares with its tracer, and the tracer's end of the ring in it. */
#pragma once

#include <sys/types.h>

#include "abi/ring.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "capture/ptrace/overflow.h"

enum tracer_state {
	TRACER_ATTACHING,
	TRACER_FAILED,
	TRACER_WRITING,
	TRACER_DONE,
};

struct failed_pokes {
	u64 count;

	/* Of the first. */
	pid_t tid;
	u32 argument; /* from 1 */
	u32 argument_count;
	u64 address;
};

struct channel {
	volatile int state;
	volatile bool must_detach; /* spoor has said so, or is dead */
	struct error error;
	struct counters counters;
	struct failed_pokes failed_pokes;
	u32 ring_size;
	int doorbell;

	/* See abi/pacing.h. */
	bool waits_for_room;
	pid_t spoor;
	volatile pid_t reader; /* its thread that empties the ring */
	volatile struct pacing pacing;

	bool loss_is_explained;
	struct overflow overflow;
	struct ring ring;
};

/* Returns the time for the records that follow; the stream does not pass it until they are sent. */
u64 channel_begin(struct channel *channel);

/* Empties `records`. It waits for room while spoor makes progress, and else counts the loss. */
void channel_send(struct channel *channel, struct buffer *records);

void channel_ring_doorbell(struct channel *channel);
