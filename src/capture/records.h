/* For those who make or rewrite a batch of records. */
#pragma once

#include "abi/record.h"
#include "base/buffer.h"

/* From the offset `start` on. The batch must not move meanwhile. */
#define FOR_EACH_RECORD(next, batch, start)                               \
	for (struct record * (next) = (void *)((batch)->bytes + (start)); \
	     (char *)(next) < (batch)->bytes + (batch)->size;             \
	     (next) = (void *)((char *)(next) + (next)->size))

static inline void set_record_times(struct buffer *batch, size_t start, u64 time)
{
	FOR_EACH_RECORD (record, batch, start)
		record->time = time;
}

/* Lengthens the record at the offset `start` to the end of the batch. */
static inline void end_record(struct buffer *batch, size_t start)
{
	((struct record *)(batch->bytes + start))->size = batch->size - start;
}

static inline void add_loss_record(struct buffer *batch, struct loss_record loss, u64 time)
{
	loss.task.head.kind = RECORD_LOSS;
	loss.task.head.size = sizeof(loss);
	loss.task.head.time = time;
	buffer_add(batch, &loss, sizeof(loss));
}

/* Moves `definitions` to the front of the batch. */
static inline void put_first(struct buffer *batch, struct buffer *definitions)
{
	if (!definitions->size)
		return;
	buffer_reserve(batch, definitions->size);
	memmove(batch->bytes + definitions->size, batch->bytes, batch->size);
	memcpy(batch->bytes, definitions->bytes, definitions->size);
	batch->size += definitions->size;
	definitions->size = 0;
}
