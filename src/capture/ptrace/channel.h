/* The memory that spoor shares with its tracer, and the tracer's end of the ring in it. */
#pragma once

#include "abi/ring.h"
#include "base/buffer.h"
#include "base/error.h"

enum tracer_state {
	TRACER_ATTACHING,
	TRACER_FAILED,
	TRACER_WRITING,
	TRACER_SILENT,
};

struct channel {
	volatile int state;
	volatile bool is_dismissed; /* by spoor, or by its death */
	struct error error;
	struct counters counters;
	u32 ring_size;
	int doorbell;
	struct ring ring;
};

/* Returns the time for the records that follow; the stream does not pass it until they are sent. */
u64 channel_begin(struct channel *channel);

/* Waits for room as long as it takes, and empties `records`. */
void channel_send(struct channel *channel, struct buffer *records);

void channel_ring_doorbell(struct channel *channel);
