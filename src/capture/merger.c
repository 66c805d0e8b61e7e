#include "capture/merger.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/heap.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/records.h"

/* For all rings together. It is time, not turns, as a hypervisor may run others on each pause. */
#define SPIN_TIME (100 * NS_PER_US)

struct cursor {
	struct feed feed; /* with the time of the record at the tail, and no function */
	struct ring *ring;
	u64 mask;
	u64 tail;
	u64 head;
	u64 complete;	/* every record from before this time is in the ring */
	u64 busy_since; /* 0, or when the ring was found in the middle of a record */
	u64 busy_head;
};

struct merger {
	struct cursor *cursors;
	size_t cursor_count;
	struct heap heap; /* of the feeds with records to take, by their time */
	u64 watermark;
	bool feeds_have_lost;
};

struct merger *merger_new(const struct ring_view *rings, size_t ring_count)
{
	struct merger *merger = allocate(1, sizeof(*merger));

	merger->cursors = allocate(ring_count, sizeof(*merger->cursors));
	merger->cursor_count = ring_count;
	for (size_t i = 0; i < ring_count; i++)
		merger->cursors[i] = (struct cursor){ .ring = rings[i].ring, rings[i].size - 1 };
	return merger;
}

void merger_free(struct merger *merger)
{
	if (!merger)
		return;
	free(merger->cursors);
	free(merger->heap.entries);
	free(merger);
}

static const struct record *record_at(const struct cursor *cursor, u64 position)
{
	return (const struct record *)(cursor->ring->data + (position & cursor->mask));
}

static u64 head_of(const struct cursor *cursor)
{
	return __atomic_load_n(&cursor->ring->head, __ATOMIC_ACQUIRE);
}

static bool has_due_record(const struct merger *merger, struct cursor *cursor)
{
	if (cursor->tail == cursor->head)
		return false;
	cursor->feed.time = record_at(cursor, cursor->tail)->time;
	return cursor->feed.time <= merger->watermark;
}

static void rearm_doorbell(const struct cursor *cursor)
{
	if (cursor->ring->rang)
		__atomic_store_n(&cursor->ring->rang, false, __ATOMIC_RELAXED);
}

/* Once a ring has been idle or has moved, whatever was being written to it before is there. */
static bool await_writer(const struct cursor *cursor, u64 head, u64 *deadline)
{
	while (__atomic_load_n(&cursor->ring->busy, __ATOMIC_ACQUIRE) && head_of(cursor) == head) {
		u64 time = clock_now();

		*deadline = *deadline ?: time + SPIN_TIME;
		if (time > *deadline)
			return false;
		__asm__ volatile(PAUSE_INSTRUCTION);
	}
	return true;
}

/*
 * A writer that was switched out holds its ring for long, perhaps because the reader took its CPU.
 * With many of them, the rings are never all free at once, so each keeps its own progress.
 */
static void advance_cursor(struct cursor *cursor, u64 now, u64 *deadline)
{
	u64 head = head_of(cursor);

	if (await_writer(cursor, head, deadline)) {
		cursor->complete = now;
		cursor->busy_since = 0;
	} else if (!cursor->busy_since || head != cursor->busy_head) {
		cursor->complete = cursor->busy_since ?: cursor->complete;
		cursor->busy_since = now;
		cursor->busy_head = head;
	}
}

void merger_add_feed(struct merger *merger, struct feed *feed)
{
	heap_push(&merger->heap, (struct heap_entry){ feed->time, merger->heap.count, feed });
}

bool merger_advance(struct merger *merger, u64 now)
{
	u64 complete = now, deadline = 0;

	for (struct cursor *cursor = merger->cursors;
	     cursor < merger->cursors + merger->cursor_count; cursor++) {
		advance_cursor(cursor, now, &deadline);
		complete = MIN(complete, cursor->complete);
	}
	merger->heap.count = 0;
	if (!complete)
		return false;
	merger->watermark = complete - MERGER_MARGIN;
	for (struct cursor *cursor = merger->cursors;
	     cursor < merger->cursors + merger->cursor_count; cursor++) {
		cursor->head = head_of(cursor);
		if (has_due_record(merger, cursor))
			merger_add_feed(merger, &cursor->feed);
		else if (complete == now) /* its records are too young, and soon will not be */
			rearm_doorbell(cursor);
	}
	return complete == now;
}

static struct feed *oldest_feed(const struct merger *merger)
{
	return merger->heap.entries->value;
}

static struct cursor *oldest_cursor(const struct merger *merger)
{
	return container_of(oldest_feed(merger), struct cursor, feed);
}

static void consume(struct merger *merger, u64 size)
{
	struct cursor *cursor = oldest_cursor(merger);

	cursor->tail += size;
	if (has_due_record(merger, cursor)) {
		heap_change_top(&merger->heap, cursor->feed.time);
	} else {
		heap_pop(&merger->heap);
		rearm_doorbell(cursor);
	}
	__atomic_store_n(&cursor->ring->tail, cursor->tail, __ATOMIC_RELEASE);
}

/* How far the oldest cursor may go before another's turn. */
static u64 turn_end(const struct merger *merger)
{
	u64 second = heap_second_key(&merger->heap);

	return MIN(second, merger->watermark);
}

static bool is_cold(const struct record *record)
{
	return record->flags & ENTRY_COLD && record->kind == RECORD_CALL_ENTRY;
}

static void take_from_feed(struct merger *merger, struct buffer *batch, size_t size)
{
	struct feed *feed = oldest_feed(merger);
	size_t start = batch->size;

	if (feed->take(feed, turn_end(merger), batch, size))
		heap_change_top(&merger->heap, feed->time);
	else
		heap_pop(&merger->heap);
	FOR_EACH_RECORD (record, batch, start)
		merger->feeds_have_lost |= record->kind == RECORD_LOSS;
}

const struct entry_record *merger_take(struct merger *merger, struct buffer *batch, size_t size)
{
	while (merger->heap.count && batch->size < size) {
		if (oldest_feed(merger)->take) {
			take_from_feed(merger, batch, size);
			continue;
		}

		const struct cursor *cursor = oldest_cursor(merger);
		const u8 *first = (const u8 *)record_at(cursor, cursor->tail);
		u64 until = turn_end(merger);
		u64 room = cursor->mask + 1 - (cursor->tail & cursor->mask);
		u64 run = 0;

		if (is_cold((const struct record *)first))
			return (const struct entry_record *)first;
		room = MIN(MIN(room, cursor->head - cursor->tail), size - batch->size);
		for (const struct record *record = (const void *)first;
		     run < room && record->time <= until && !is_cold(record);
		     record = (const void *)(first + run)) {
			__builtin_prefetch(first + run + 1024);
			run += record->size;
		}
		buffer_add(batch, first, run);
		consume(merger, run);
	}
	return NULL;
}

void merger_skip(struct merger *merger)
{
	const struct cursor *cursor = oldest_cursor(merger);

	consume(merger, record_at(cursor, cursor->tail)->size);
}

u64 merger_watermark(const struct merger *merger)
{
	return merger->watermark;
}

bool merger_has_more(const struct merger *merger)
{
	return merger->heap.count;
}

static bool is_written_by(const struct record *record, u32 tid)
{
	if (record->kind == RECORD_EXEC)
		return ((const struct exec_record *)record)->old_tid == tid;
	return record->tid == tid &&
	       (record->kind == RECORD_CALL_ENTRY || record->kind == RECORD_CALL_EXIT ||
		record->kind == RECORD_EXIT || record->kind == RECORD_LOSS);
}

const struct record *merger_look_ahead(const struct merger *merger, const struct record *record)
{
	const struct record *best = NULL;

	/* The oldest cursor usually has the answer, which cuts the other searches short. */
	for (size_t i = 0; i < merger->cursor_count; i++) {
		size_t index = (oldest_cursor(merger) - merger->cursors + i) % merger->cursor_count;
		const struct cursor *cursor = &merger->cursors[index];
		u64 head = head_of(cursor);

		for (u64 position = cursor->tail; position < head;) {
			const struct record *next = record_at(cursor, position);

			if (best && next->time >= best->time)
				break;
			if (next != record && next->time >= record->time &&
			    is_written_by(next, record->tid))
				best = next;
			position += next->size;
		}
	}
	return best;
}

bool merger_is_crowded(const struct merger *merger)
{
	for (size_t i = 0; i < merger->cursor_count; i++) {
		if (head_of(&merger->cursors[i]) - merger->cursors[i].tail >
		    merger->cursors[i].mask / 2)
			return true;
	}
	return false;
}

bool merger_feeds_have_lost(const struct merger *merger)
{
	return merger->feeds_have_lost;
}
