#include "file/perf_order.h"

#include <stdlib.h>
#include <sys/param.h>

#include "abi/record.h"
#include "base/buffer.h"
#include "base/memory.h"

/* Long runs are split, so that their memory can be used again. */
#define RUN_SIZE_LIMIT (60 << 10)

struct run {
	struct buffer entries; /* each a time and a record */
	size_t start;
	u64 first_time; /* of the entry at `start` */
	u64 last_time;
	u64 number;
	struct run *next_spare;
};

static bool precedes(const struct run *a, const struct run *b)
{
	return a->first_time != b->first_time ? a->first_time < b->first_time
					      : a->number < b->number;
}

static void sink_first(struct perf_order *order)
{
	struct run **heap = order->heap, *run = heap[0];
	size_t place = 0;

	for (size_t child; (child = 2 * place + 1) < order->count; place = child) {
		child += child + 1 < order->count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], run))
			break;
		heap[place] = heap[child];
	}
	heap[place] = run;
}

static void begin_run(struct perf_order *order, u64 time)
{
	struct run *run = order->spare ?: allocate(1, sizeof(*run));
	size_t place = order->count;

	order->spare = run->next_spare;
	run->entries.size = run->start = 0;
	run->first_time = time;
	run->number = order->runs_begun++;
	APPEND(order->heap, order->count, run);
	for (; place && precedes(run, order->heap[(place - 1) / 2]); place = (place - 1) / 2)
		order->heap[place] = order->heap[(place - 1) / 2];
	order->heap[place] = order->growing = run;
}

void perf_order_add(struct perf_order *order, const struct perf_record *record, u64 time)
{
	const size_t head_size = sizeof(time) + sizeof(record->header);
	size_t body_size = record->header.size - sizeof(record->header);

	if (!order->growing || time < order->growing->last_time ||
	    order->growing->entries.size > RUN_SIZE_LIMIT)
		begin_run(order, time);

	struct run *run = order->growing;
	char *entry = buffer_reserve(&run->entries, head_size + RECORD_ALIGN(body_size));

	memcpy(entry, &time, sizeof(time));
	memcpy(entry + sizeof(time), &record->header, sizeof(record->header));
	memcpy(entry + head_size, record->body.end - body_size, body_size);
	run->entries.size += head_size + RECORD_ALIGN(body_size);
	run->last_time = time;
	order->newest = MAX(order->newest, time);
}

void perf_order_end_round(struct perf_order *order)
{
	order->settled = order->newest_of_last_round;
	order->newest_of_last_round = order->newest;
}

void perf_order_end(struct perf_order *order)
{
	order->settled = UINT64_MAX;
}

bool perf_order_next(struct perf_order *order, struct perf_record *record, u64 *time)
{
	struct run *run = order->count ? order->heap[0] : NULL;

	if (!run || run->first_time > order->settled)
		return false;
	*time = run->first_time;
	*record = perf_record_at(run->entries.bytes + run->start + sizeof(*time));
	run->start += sizeof(*time) + RECORD_ALIGN(record->header.size);
	if (run->start < run->entries.size) {
		memcpy(&run->first_time, run->entries.bytes + run->start, sizeof(*time));
	} else {
		if (run == order->growing)
			order->growing = NULL;
		run->next_spare = order->spare;
		order->spare = run;
		order->heap[0] = order->heap[--order->count];
	}
	sink_first(order);
	return true;
}

static void free_run(struct run *run)
{
	buffer_free(&run->entries);
	free(run);
}

void perf_order_free(struct perf_order *order)
{
	for (size_t i = 0; i < order->count; i++)
		free_run(order->heap[i]);
	for (struct run *run = order->spare, *next; run; run = next) {
		next = run->next_spare;
		free_run(run);
	}
	free(order->heap);
}
