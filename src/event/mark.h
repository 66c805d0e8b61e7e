/* Reads what a program said: a message, an end of a span, or a counter's value. */
#pragma once

#include "abi/mark.h"
#include "event/event.h"

struct mark {
	enum mark_kind kind; /* only messages and counters get past spans_new() */
	bool cut;
	bool unreadable; /* the text stops at memory that could not be read */

	/* Of a counter. `value` is always set; `integer` is exact where a double may not be. */
	bool is_integer;
	s64 integer;
	double value;

	/* The message without its final newline, or the name. Any bytes, with a NUL after them. */
	size_t size;
	char text[MARK_TEXT_LIMIT + 3]; /* with room to tell a final newline from a cut */
};

/* These take an EVENT_MARK. The first is cheap; the second formats the text. */
enum mark_kind mark_kind_of(const struct event *event);
void mark_read(const struct event *event, struct mark *mark);

/* Whether the call is meant to fail: it makes a mark, or is a request of spoor/trace.h. */
bool call_is_mark(const struct call *call);

/* A counter's value. */
void write_counter(struct writer *out, const struct mark *mark);

/* Appends a RECORD_MARK with one piece. */
static inline struct record *add_mark_record(struct buffer *batch, const struct task_record *task,
					     u8 flags, struct piece piece, const void *bytes)
{
	size_t size = sizeof(struct mark_record) + sizeof(piece) + RECORD_ALIGN(piece.size);
	char *start = buffer_reserve(batch, size);
	struct mark_record *record = (struct mark_record *)start;
	struct piece *placed = (struct piece *)(record + 1);

	memset(start + size - sizeof(u64), 0, sizeof(u64));
	record->task = *task;
	record->task.head.size = size;
	record->task.head.kind = RECORD_MARK;
	record->task.head.flags = flags;
	*placed = piece;
	memcpy(placed + 1, bytes, piece.size);
	batch->size += size;
	return &record->task.head;
}
