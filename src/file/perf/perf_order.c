#include "file/perf/perf_order.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "abi/record.h"
#include "base/memory.h"

/* A round can hold as much as all of perf's buffers, and huge pages take a fraction of the time. */
#define HUGE_PAGE (2UL << 20)
#define BLOCK_SIZE (4 * HUGE_PAGE)

/* Holds entries in the file's order: each a time and a record. */
struct block {
	struct block *next; /* among all */
	size_t used;
	size_t run_count;
	char entries[];
};

struct run {
	struct block *block;
	size_t start;
	size_t end;
};

static u64 first_time(const struct run *run)
{
	return *(const u64 *)(run->block->entries + run->start);
}

/* What has been added since the last one becomes a run. */
static void close_run(struct perf_order *order)
{
	struct block *block = order->filling;

	if (!block || order->run_start == block->used)
		return;

	struct run *run = reallocate(NULL, 1, sizeof(*run));

	*run = (struct run){ block, order->run_start, block->used };
	heap_push(&order->runs, (struct heap_entry){ first_time(run), order->run_count++, run });
	order->run_start = block->used;
	block->run_count++;
}

static void take_empty_block(struct perf_order *order)
{
	struct block *block = order->blocks;

	while (block && block->run_count)
		block = block->next;
	if (!block) {
		block = reallocate(NULL, BLOCK_SIZE, 1);
		madvise((void *)roundup((uintptr_t)block, HUGE_PAGE), BLOCK_SIZE - HUGE_PAGE,
			MADV_HUGEPAGE);
		*block = (struct block){ order->blocks };
		order->blocks = block;
		order->block_count++;
	}
	block->used = order->run_start = 0;
	order->filling = block;
}

void perf_order_add(struct perf_order *order, const struct perf_record *record, u64 time)
{
	size_t size = sizeof(time) + RECORD_ALIGN(record->header.size);
	bool fits =
		order->filling && sizeof(struct block) + order->filling->used + size <= BLOCK_SIZE;

	if (!fits || time < order->last_time)
		close_run(order);
	if (!fits)
		take_empty_block(order);

	char *entry = order->filling->entries + order->filling->used;

	memcpy(entry, &time, sizeof(time));
	memcpy(entry + sizeof(time), record->body.end - record->header.size, record->header.size);
	order->filling->used += size;
	order->last_time = time;
	order->newest = MAX(order->newest, time);
}

void perf_order_end_round(struct perf_order *order)
{
	order->settled = order->newest_of_last_round;
	order->newest_of_last_round = order->newest;
}

bool perf_order_next(struct perf_order *order, struct timed_record *timed)
{
	close_run(order);

	if (!order->runs.count || order->runs.entries->key > order->settled)
		return false;

	struct run *run = order->runs.entries->value;

	*timed = (struct timed_record){ perf_record_at(run->block->entries + run->start +
						       sizeof(timed->time)),
					order->runs.entries->key };
	run->start += sizeof(timed->time) + RECORD_ALIGN(timed->record.header.size);
	if (run->start < run->end) {
		heap_change_top(&order->runs, first_time(run));
	} else {
		run->block->run_count--;
		heap_pop(&order->runs);
		free(run);
	}
	return true;
}

u64 perf_order_size(const struct perf_order *order)
{
	return order->block_count * BLOCK_SIZE +
	       order->runs.count * (sizeof(struct heap_entry) + sizeof(struct run));
}

void perf_order_free(struct perf_order *order)
{
	for (struct block *block = order->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	while (order->runs.count)
		free(order->runs.entries[--order->runs.count].value);
	free(order->runs.entries);
}
