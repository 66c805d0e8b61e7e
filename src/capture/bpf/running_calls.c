#include "capture/bpf/running_calls.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "abi/running_calls.h"
#include "base/hash_map.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/bpf/hooks.h"
#include "capture/clock.h"
#include "capture/process/fetch.h"
#include "capture/process/stack_copy.h"
#include "capture/records.h"

/* After a shorter wait, the call's own entry may not have the same start. */
#define LEAST_EARLY_WAIT NS_PER_MS

#define SLEEPERS_PER_READ 64

void configure_running_calls(struct kernel *kernel)
{
	const struct settings *settings = &kernel->settings;
	const struct fetch_program *program = kernel->backend.options->program;
	bool has_calls = false;

	for (u32 abi = ABI_NATIVE; abi <= ABI_COMPAT; abi++) {
		for (u32 slot = 0; slot < URING_FIRST_SLOT; slot++)
			has_calls |= program->calls[abi][slot].actions & CALL_SELECTED;
	}
	if (!has_calls)
		return;
	if (settings->measures_cpu_time || !kernel_has_request(kernel, "on_schedule"))
		kernel_request(kernel, "on_switch");
	/* There it also has each thread that was asleep at the start. */
	if (settings->scope != SCOPE_THREADS && !settings->hides_times)
		kernel_size_map(kernel, "early_entries", STORED_THREAD_LIMIT);
	if (settings->stacks.wanted || settings->scope != SCOPE_THREADS)
		kernel_request(kernel, SLEEPER_PROGRAM);
}

void note_found_call(const struct kernel *kernel, const struct entry_record *entry)
{
	bpf_map_update_elem(kernel_map(kernel, "early_entries"), &entry->task.head.tid, entry,
			    BPF_ANY);
}

void list_sleepers(const struct kernel *kernel, pid_t only_tid, struct buffer *sleepers)
{
	const size_t size = SLEEPERS_PER_READ * sizeof(struct sleeper);
	union bpf_iter_link_info choice;
	struct bpf_link_create_opts options;

	memset(&choice, 0, sizeof(choice));
	memset(&options, 0, sizeof(options));
	choice.task.tid = only_tid;
	options.sz = sizeof(options);
	options.iter_info = &choice;
	options.iter_info_len = sizeof(choice);

	SCOPED_FD int link =
		bpf_link_create(hooks_sleeper_program(kernel->hooks), 0, BPF_TRACE_ITER, &options);
	SCOPED_FD int list = link < 0 ? -1 : bpf_iter_create(link);

	for (ssize_t got; (got = read(list, buffer_reserve(sleepers, size), size)) > 0;)
		sleepers->size += got;
	sleepers->size -= sleepers->size % sizeof(struct sleeper);
}

void add_blocked_stack(const struct kernel *kernel, struct buffer *record)
{
	const struct entry_record *entry = (const void *)record->bytes;
	pid_t tid = (pid_t)entry->task.head.tid;
	SCOPED_BUFFER struct buffer found = { 0 };

	if (kernel->settings.stacks.wanted)
		list_sleepers(kernel, tid, &found);

	const struct sleeper *sleeper = (const void *)found.bytes;

	if (!found.size || sleeper->call.stack_pointer != entry->stack_pointer)
		return;
	add_stack_copy(&kernel->settings.stacks, tid,
		       &(struct thread_registers){ sleeper->state.registers,
						   sleeper->state.thread_pointer },
		       record);
	end_record(record, 0);
}

static u8 flags_of(const struct kernel *kernel, const struct record *record)
{
	return __atomic_load_n(&kernel->threads[thread_index(record->tid)], __ATOMIC_ACQUIRE);
}

/* Makes the entry in `record` one that spoor writes at `time`, for a call that began earlier. */
static void postdate(const struct kernel *kernel, struct buffer *record, u64 time)
{
	struct record *head = (struct record *)record->bytes;
	struct piece start = { head->time, .kind = PIECE_START_TIME };

	head->flags |= ENTRY_DELAYED | ENTRY_RESUMED;
	head->time = time;
	buffer_add(record, &start, sizeof(start));
	end_record(record, 0);
	add_blocked_stack(kernel, record);
}

/*
 * Each of the next two returns false unless the call still runs after all has been read. So what
 * was read is the call's, and any record that its thread makes of it comes later in the stream.
 */

static bool read_held_call(const struct kernel *kernel, int map, u64 key, u64 time,
			   struct buffer *record)
{
	struct timing timing, again;
	struct record head;

	if (bpf_map_lookup_elem(map, &key, &timing) || timing.held_size > HELD_LIMIT ||
	    timing.held_size < sizeof(struct entry_record) ||
	    clock_now() - timing.entered < kernel->settings.shortest_call)
		return false;
	memcpy(&head, timing.held, sizeof(head));
	buffer_add(record, timing.held, timing.held_size);
	postdate(kernel, record, time);
	return head.time <= time && flags_of(kernel, &head) & THREAD_CALL_TIMED &&
	       !bpf_map_lookup_elem(map, &key, &again) && again.held_size == timing.held_size &&
	       !memcmp(again.held, timing.held, timing.held_size);
}

static bool read_early_call(const struct kernel *kernel, int map, u64 key, u64 time,
			    struct buffer *record)
{
	const struct fetch_program *program = kernel->backend.options->program;
	const struct settings *settings = &kernel->settings;
	struct entry_record entry, again;
	const struct record *head = &entry.task.head;

	if (bpf_map_lookup_elem(map, &key, &entry) || !head->time ||
	    head->time + LEAST_EARLY_WAIT > time ||
	    clock_now() - head->time < settings->shortest_call ||
	    !(program->calls[entry.abi][entry.slot].actions & CALL_SELECTED))
		return false;
	/* -p has shown those. In a wide scope they are mostly idle threads, which few look for. */
	if (head->flags & ENTRY_ATTACHED &&
	    (settings->scope == SCOPE_THREADS || !settings->shortest_call))
		return false;
	process_fetch_entry(program, &entry, record);
	postdate(kernel, record, time);
	return flags_of(kernel, head) & THREAD_BEGAN_EARLIER &&
	       !bpf_map_lookup_elem(map, &key, &again) && again.task.head.time == head->time;
}

static void add_calls(const struct kernel *kernel, const char *map_name,
		      typeof(read_held_call) *read_call, u64 time, struct buffer *batch)
{
	int map = kernel_map(kernel, map_name);
	SCOPED_BUFFER struct buffer record = { 0 };
	struct hash_map seen = { 0 };
	size_t turns = 0;

	/* The walk starts again whenever its last key has just been deleted. */
	for (u64 key = 0; !bpf_map_get_next_key(map, turns ? &key : NULL, &key) &&
			  turns++ < 2 * (size_t)STORED_THREAD_LIMIT;) {
		record.size = 0;
		if (!hash_map_find(&seen, key) && read_call(kernel, map, key, time, &record))
			buffer_add(batch, record.bytes, record.size);
		hash_map_put(&seen, key, batch);
	}
	hash_map_free(&seen);
}

void add_running_calls(const struct kernel *kernel, u64 time, struct buffer *batch)
{
	if (kernel->settings.counts_only)
		return;
	add_calls(kernel, "early_entries", read_early_call, time, batch);
	if (kernel->settings.shortest_call)
		add_calls(kernel, "timings", read_held_call, time, batch);
}
