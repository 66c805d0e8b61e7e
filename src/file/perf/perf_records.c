#include "file/perf/perf_records.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/tracepoint.h"
#include "file/perf/perf_event_names.h"
#include "file/perf/perf_notices.h"

#define MISC_LOST_TO_FILTER (1 << 15)

struct perf_thread {
	u32 tid;
	bool named;
	bool announced; /* there has been a record of it */
	bool counted;
	u32 living; /* of a leader whose fork was seen: the counted threads of its process */
	char comm[COMM_SIZE];
};

void perf_records_init(struct perf_records *records, struct perf_header *header,
		       const struct input_file *file)
{
	*records = (struct perf_records){ header };
	perf_stacks_init(&records->stacks, header, file);
}

void perf_records_free(struct perf_records *records)
{
	hash_map_free_with(&records->threads, free);
	hash_map_free(&records->named_addresses);
	perf_counts_free(&records->counts);
	perf_stacks_free(&records->stacks);
}

static struct point *point_for(const struct perf_event *event, const struct input_file *file)
{
	const struct perf_event_attr *attributes = &event->attributes;
	bool is_tracepoint = attributes->type == PERF_TYPE_TRACEPOINT;
	struct point *point =
		event->format ? tracepoint_new(event->system, event->format, strlen(event->format))
			      : NULL;
	SCOPED_BUFFER struct buffer name = { 0 };

	if (point)
		return point;
	add_perf_event_name(&name, attributes);
	point = point_new(is_tracepoint ? POINT_TRACEPOINT : POINT_CLOCK, "",
			  event->name ?: buffer_text(&name));
	if (is_tracepoint)
		input_warn(file, "%s lacks the format of %s, so its fields cannot be shown",
			   file->name, point->name);
	return point;
}

static void define_events(struct perf_records *records, struct buffer *batch)
{
	struct perf_header *header = records->header;

	if (header->kernel_strings.size)
		buffer_add(batch, header->kernel_strings.bytes, header->kernel_strings.size);
	header->kernel_strings.size = 0;
	while (records->defined_count < header->event_count) {
		struct perf_event *event = header->events[records->defined_count++];
		struct point *point = event->point = point_for(event, records->stacks.file);

		if (event->name)
			point->full_name = point_keep_text(point, event->name);
		point->attributes = point_keep(point, &event->attributes, POINT_ATTRIBUTES_SIZE);
		point->attributes_size = POINT_ATTRIBUTES_SIZE;
		point->period = event->attributes.freq ? 0 : event->attributes.sample_period;
		records->has_chains |= event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN;
		event->prints_symbols = tracepoint_prints_symbols(point);
		add_point_definition(batch, event->number, point);
	}
}

static void forget_name(struct perf_thread *thread)
{
	memset(thread->comm, 0, COMM_SIZE);
	snprintf(thread->comm, COMM_SIZE, thread->tid ? ":%d" : "swapper", (int)thread->tid);
	thread->named = !thread->tid;
}

static struct perf_thread *thread_of(struct perf_records *records, u32 tid)
{
	struct perf_thread *thread = records->latest_thread;

	if (!thread || thread->tid != tid)
		thread = hash_map_find(&records->threads, tid);
	if (!thread) {
		hash_map_put(&records->threads, tid, thread = allocate(1, sizeof(*thread)));
		thread->tid = tid;
		forget_name(thread);
	}
	return records->latest_thread = thread;
}

static void start_record(struct perf_records *records, struct task_record *record, size_t size,
			 enum record_kind kind, u32 pid, u32 tid)
{
	struct perf_thread *thread = thread_of(records, tid);

	record->head = (struct record){ size, kind, .time = records->time, pid, tid };
	memcpy(record->comm, thread->comm, COMM_SIZE);
	thread->announced = true;
}

/* Any word of the data may be the address that the format prints as a symbol. */
static void name_addresses(struct perf_records *records, struct cursor data, struct buffer *batch)
{
	u64 lowest = UINT64_MAX << (records->header->arch == &arch_x86_64 ? 32 : 48);

	while (cursor_left(&data) >= sizeof(u64)) {
		u64 address = cursor_u64(&data);

		if (address < lowest || hash_map_find(&records->named_addresses, address))
			continue;

		struct kernel_symbol symbol =
			perf_kernel_symbol_at(&records->stacks.kernel, address);

		if (symbol.name) {
			hash_map_put(&records->named_addresses, address, records);
			add_kernel_symbol(batch, address, symbol.address, symbol.name);
		}
	}
}

static void add_key(struct buffer *batch, unsigned int kind, u64 key)
{
	buffer_add(batch, &((struct piece){ key, .kind = kind }), sizeof(struct piece));
}

static void add_hit(struct perf_records *records, const struct perf_event *event,
		    const struct perf_sample *sample, u16 misc, u32 stack, struct buffer *batch)
{
	struct point_record record = { .point = event->number, .instruction_pointer = sample->ip };

	start_record(records, &record.task, sizeof(record), RECORD_POINT, sample->pid, sample->tid);
	record.task.head.cpu = sample->cpu;
	record.task.head.flags = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	size_t start =
		add_point_record(batch, &record, sample->raw.next, cursor_left(&sample->raw));

	if (sample->period != event->point->period)
		add_key(batch, PIECE_POINT_PERIOD, sample->period);
	if (sample->address)
		add_key(batch, PIECE_POINT_ADDRESS, sample->address);
	if (stack)
		add_key(batch, PIECE_STACK, stack);
	((struct record *)(batch->bytes + start))->size = batch->size - start;
}

/* A group's leader reads all its counters, and each has a hit for what it has counted since. */
static void add_group_hits(struct perf_records *records, struct perf_sample *sample, u16 misc,
			   u32 stack, struct buffer *batch)
{
	for (u64 i = 0; i < sample->count_count; i++) {
		const u64 *count = sample->counts + i * sample->count_stride;
		struct perf_counter *counter =
			hash_map_find(&records->header->counters, count[sample->count_id_index]);

		sample->period =
			counter ? perf_counts_advance(&records->counts, counter, sample, *count)
				: 0;
		if (sample->period)
			add_hit(records, counter->event, sample, misc, stack, batch);
	}
}

/* Naming a tracepoint's takes the kernel's symbols, which are slow to read. */
static bool wants_place(const struct perf_records *records, const struct perf_event *event)
{
	return event->attributes.sample_type & PERF_SAMPLE_IP &&
	       (event->attributes.type != PERF_TYPE_TRACEPOINT || records->has_chains ||
		records->stacks.file->perf.tracepoint_places);
}

static bool add_sample(struct perf_records *records, const struct timed_record *timed,
		       struct buffer *batch)
{
	const struct perf_record *record = &timed->record;
	const struct perf_event *event = perf_event_of(records->header, record);
	struct perf_sample sample;
	u32 stack = 0;

	if (!event || !perf_sample_parse(event, record->body, &sample))
		return false;
	sample.deferred_chain = timed->deferred_chain;
	sample.deferred_count = timed->deferred_count;
	if (records->defined_count < records->header->event_count)
		define_events(records, batch);
	if (event->prints_symbols)
		name_addresses(records, sample.raw, batch);
	if (event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN || wants_place(records, event))
		stack = perf_stacks_add(&records->stacks, event, &sample, record->header.misc,
					batch);
	if (sample.count_count && sample.count_id_index)
		add_group_hits(records, &sample, record->header.misc, stack, batch);
	else
		add_hit(records, event, &sample, record->header.misc, stack, batch);
	return true;
}

static bool add_name(struct perf_records *records, struct perf_record record, struct buffer *batch)
{
	u32 pid = cursor_u32(&record.body), tid = cursor_u32(&record.body);
	const char *name = cursor_text(&record.body);
	struct perf_thread *thread = thread_of(records, tid);

	if (record.body.overrun)
		return false;
	memset(thread->comm, 0, COMM_SIZE);
	memcpy(thread->comm, name, strnlen(name, COMM_SIZE));
	thread->named = true;
	if (record.header.misc & PERF_RECORD_MISC_COMM_EXEC && records->time) {
		struct exec_record exec = { .old_tid = tid };

		perf_stacks_note_start(&records->stacks, pid, records->time);
		perf_counts_note_exec(&records->counts, pid);
		start_record(records, &exec.task, sizeof(exec), RECORD_EXEC, pid, tid);
		buffer_add(batch, &exec, sizeof(exec));
	}
	return true;
}

/* perf makes up a fork, without a time, for each thread that it finds running. */
static bool add_fork(struct perf_records *records, struct perf_record record, struct buffer *batch)
{
	u32 pid = cursor_u32(&record.body), parent_pid = cursor_u32(&record.body);
	u32 tid = cursor_u32(&record.body), parent_tid = cursor_u32(&record.body);
	struct perf_thread parent = *thread_of(records, parent_tid),
			   *child = thread_of(records, tid);
	struct fork_record fork = { .parent_pid = parent_pid, .parent_tid = parent_tid };

	if (record.body.overrun)
		return false;
	child->living = 0;
	child->counted = pid == tid || thread_of(records, pid)->living;
	thread_of(records, pid)->living += child->counted;
	forget_name(child);
	if (parent.named) {
		memcpy(child->comm, parent.comm, COMM_SIZE);
		child->named = true;
	}
	if (!(record.header.misc & PERF_RECORD_MISC_FORK_EXEC))
		processes_fork(&records->stacks.processes, parent_pid, pid);
	if (pid == tid && !(record.header.misc & PERF_RECORD_MISC_FORK_EXEC))
		perf_stacks_note_start(&records->stacks, pid, records->time);
	if (records->time) {
		perf_counts_forget(&records->counts, tid);
		start_record(records, &fork.task, sizeof(fork), RECORD_FORK, pid, tid);
		buffer_add(batch, &fork, sizeof(fork));
	}
	return true;
}

static void count_exit(struct perf_records *records, u32 pid, u32 tid)
{
	struct perf_thread *thread = thread_of(records, tid), *leader = thread_of(records, pid);

	if (thread->counted && leader->living && !--leader->living)
		processes_end(&records->stacks.processes, pid);
	thread->counted = false;
}

/* perf does not record the status, so the thread only vanishes. */
static bool add_exit(struct perf_records *records, struct perf_record record, struct buffer *batch)
{
	u32 pid = cursor_u64(&record.body), tid = cursor_u64(&record.body);
	struct loss_record end = { 0 };

	if (record.body.overrun)
		return false;
	count_exit(records, pid, tid);
	perf_counts_forget(&records->counts, tid);
	if (!thread_of(records, tid)->announced || !tid)
		return true;
	start_record(records, &end.task, sizeof(end), RECORD_LOSS, pid, tid);
	end.task.head.flags = LOSS_THREAD_GONE;
	buffer_add(batch, &end, sizeof(end));
	thread_of(records, tid)->announced = false;
	return true;
}

static void add_loss(struct perf_records *records, u64 count, struct buffer *batch)
{
	struct loss_record loss = { { { sizeof(loss), RECORD_LOSS, .time = records->time } },
				    count };

	buffer_add(batch, &loss, sizeof(loss));
	records->lost_in_place += count;
}

/* At its end perf sums up the losses again, in records without a time. */
static bool add_lost_records(struct perf_records *records, struct perf_record record, u64 time,
			     struct buffer *batch)
{
	if (record.header.type == PERF_RECORD_LOST)
		cursor_u64(&record.body);
	else if (record.header.misc & MISC_LOST_TO_FILTER)
		return true;

	u64 count = cursor_u64(&record.body);

	if (record.header.type == PERF_RECORD_LOST || time)
		add_loss(records, count, batch);
	else
		records->lost_in_summaries += count;
	return !record.body.overrun;
}

static bool add_notice(struct perf_records *records, struct perf_record record,
		       struct buffer *batch)
{
	struct perf_notice notice;
	struct point_record hit = { 0 };

	define_events(records, batch);
	if (!perf_notice_read(&notice, records->header, record, &records->defined_notices, batch))
		return false;
	start_record(records, &hit.task, sizeof(hit), RECORD_POINT, notice.origin.pid,
		     notice.origin.tid);
	hit.task.head.cpu = notice.origin.cpu;
	hit.point = notice.point;
	add_point_record(batch, &hit, notice.values, sizeof(notice.values));
	return true;
}

bool perf_records_add(struct perf_records *records, const struct timed_record *timed,
		      struct buffer *batch)
{
	struct perf_record record = timed->record;

	records->time = timed->time ?: records->time;
	switch (record.header.type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(records, timed, batch);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return perf_stacks_map(&records->stacks, record);
	case PERF_RECORD_KSYMBOL:
		return perf_stacks_add_symbol(&records->stacks, record);
	case PERF_RECORD_COMM:
		return add_name(records, record, batch);
	case PERF_RECORD_FORK:
		return add_fork(records, record, batch);
	case PERF_RECORD_EXIT:
		return add_exit(records, record, batch);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return add_lost_records(records, record, timed->time, batch);
	default:
		return !records->stacks.file->perf.notices ||
		       !perf_record_is_notice(record.header.type) ||
		       add_notice(records, record, batch);
	}
}

void perf_records_end(struct perf_records *records, struct buffer *batch)
{
	define_events(records, batch);
	if (records->lost_in_summaries > records->lost_in_place)
		add_loss(records, records->lost_in_summaries - records->lost_in_place, batch);
}
