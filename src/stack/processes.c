#include "stack/processes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static struct mapped_range *range_at(const struct process *process, size_t index)
{
	return &process->ranges[index < process->gap_start ? index : index + process->gap_size];
}

static void release_mapping(struct code_mapping *mapping)
{
	if (--mapping->users)
		return;
	HASH_MAP_FOR_EACH (struct code_site, site, &mapping->sites)
		free(site->rule);
	if (mapping->object)
		mapping->object->users--;
	hash_map_free_with(&mapping->sites, free);
	free(mapping);
}

static void free_process(struct process *process)
{
	for (size_t i = 0; i < process->range_count; i++)
		release_mapping(range_at(process, i)->mapping);
	jit_names_free(process->jit_names);
	free(process->ranges);
	free(process);
}

struct process *processes_get(struct processes *processes, u32 pid)
{
	struct process *process = hash_map_ensure(&processes->by_pid, pid, sizeof(*process));

	process->pid = pid;
	return process;
}

void processes_remove(struct processes *processes, u32 pid)
{
	struct process *process = hash_map_remove(&processes->by_pid, pid);

	if (process)
		free_process(process);
}

static struct process *oldest_ended(const struct processes *processes)
{
	struct process *process =
		hash_map_find(&processes->by_pid,
			      processes->ended[processes->forgotten_count % ENDED_PROCESS_LIMIT]);

	return process && process->ended ? process : NULL;
}

static void forget_oldest(struct processes *processes)
{
	if (oldest_ended(processes))
		processes_remove(processes, oldest_ended(processes)->pid);
	processes->forgotten_count++;
}

void processes_end(struct processes *processes, u32 pid)
{
	if (processes->ended_count - processes->forgotten_count == ENDED_PROCESS_LIMIT)
		forget_oldest(processes);
	processes->ended[processes->ended_count++ % ENDED_PROCESS_LIMIT] = pid;
	processes_get(processes, pid)->ended = true;
}

void processes_forget_ended(struct processes *processes, u64 before)
{
	while (processes->forgotten_count < processes->ended_count &&
	       (!oldest_ended(processes) || oldest_ended(processes)->ended_at < before))
		forget_oldest(processes);
}

void processes_fork(struct processes *processes, u32 parent, u32 child)
{
	if (parent == child)
		return;
	processes_remove(processes, child);

	const struct process *original = processes_get(processes, parent);
	struct process *copy = processes_get(processes, child);

	copy->complete = original->complete;
	copy->range_count = original->range_count;
	copy->ranges = allocate(copy->range_count + 1, sizeof(*copy->ranges));
	for (size_t i = 0; i < copy->range_count; i++) {
		copy->ranges[i] = *range_at(original, i);
		copy->ranges[i].mapping->users++;
	}
}

void processes_free(struct processes *processes)
{
	HASH_MAP_FOR_EACH (struct process, process, &processes->by_pid)
		free_process(process);
	hash_map_free(&processes->by_pid);
}

static size_t first_ending_after(const struct process *process, u64 address)
{
	size_t low = 0, high = process->range_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (range_at(process, middle)->end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Afterwards, `room` ranges fit into it. */
static void move_gap(struct process *process, size_t start, size_t room)
{
	if (process->gap_size < room) {
		size_t size = room + process->range_count / 2;

		process->ranges = reallocate(process->ranges, process->range_count + size,
					     sizeof(*process->ranges));
		memmove(process->ranges + process->gap_start + size,
			range_at(process, process->gap_start),
			(process->range_count - process->gap_start) * sizeof(*process->ranges));
		process->gap_size = size;
	}

	struct mapped_range *before = process->ranges, *after = before + process->gap_size;
	size_t old = process->gap_start;

	if (start < old)
		memmove(after + start, before + start, (old - start) * sizeof(*before));
	else
		memmove(before + old, after + old, (start - old) * sizeof(*before));
	process->gap_start = start;
}

/* With nothing, if the mapping is NULL. */
static void replace_range(struct process *process, u64 start, u64 end, struct code_mapping *mapping)
{
	size_t first = first_ending_after(process, start), after = first, count = 0;
	struct mapped_range added[3];

	while (after < process->range_count && range_at(process, after)->start < end)
		after++;
	move_gap(process, after, ARRAY_SIZE(added));

	struct mapped_range *ranges = process->ranges;

	if (first < after && ranges[first].start < start)
		added[count++] =
			(struct mapped_range){ ranges[first].start, start, ranges[first].mapping };
	if (mapping)
		added[count++] = (struct mapped_range){ start, end, mapping };
	if (first < after && ranges[after - 1].end > end)
		added[count++] = (struct mapped_range){ end, ranges[after - 1].end,
							ranges[after - 1].mapping };
	for (size_t i = 0; i < count; i++)
		added[i].mapping->users++;
	for (size_t i = first; i < after; i++)
		release_mapping(ranges[i].mapping);
	memcpy(ranges + first, added, count * sizeof(*ranges));
	process->gap_start = first + count;
	process->gap_size += after - process->gap_start;
	process->range_count += process->gap_start - after;
	process->latest_range = 0;
}

void process_map(struct process *process, u64 start, u64 end, u64 offset, struct object *object)
{
	if (start >= end)
		return;

	struct code_mapping *mapping = allocate(1, sizeof(*mapping));

	*mapping = (struct code_mapping){ start, offset, object };
	if (object)
		object->users++;
	replace_range(process, start, end, mapping);
}

void process_unmap(struct process *process, u64 start, u64 end)
{
	if (start < end && process->range_count)
		replace_range(process, start, end, NULL);
}

struct code_mapping *process_mapping_at(struct process *process, u64 address)
{
	if (!process->range_count)
		return NULL;

	const struct mapped_range *range = range_at(process, process->latest_range);

	if (address >= range->start && address < range->end)
		return range->mapping;

	size_t index = first_ending_after(process, address);

	if (index == process->range_count || range_at(process, index)->start > address)
		return NULL;
	process->latest_range = index;
	return range_at(process, index)->mapping;
}
