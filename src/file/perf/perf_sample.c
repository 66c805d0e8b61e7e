#include "file/perf/perf_sample.h"

#include <sys/param.h>

#define BRANCH_ENTRY_SIZE 24
#define BRANCH_COUNTERS (1 << 19)
#define FORMAT_LOST (1 << 4)

/* Each of these takes a word, if it is chosen. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_TRAILING_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define AFTER_TRAILING_TIME (PERF_SAMPLE_ID | AFTER_TRAILING_ID)

/* The builtin is a call on processors without popcnt, and few bits are set. */
static u32 count_bits(u64 bits)
{
	u32 count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

/* A sample has its identity at its start, and other records at their end. */
static u64 identity_word(const struct perf_record *record, u64 fields_before, u64 fields_after)
{
	struct cursor body = record->body;
	size_t from_end = (count_bits(fields_after) + 1) * sizeof(u64);

	if (record->header.type == PERF_RECORD_SAMPLE)
		cursor_take(&body, count_bits(fields_before), sizeof(u64));
	else
		cursor_take(&body, cursor_left(&body) - from_end, 1);
	return cursor_u64(&body);
}

struct perf_event *perf_event_of(const struct perf_header *header, const struct perf_record *record)
{
	struct perf_event *first = header->event_count ? header->events[0] : NULL;
	bool is_sample = record->header.type == PERF_RECORD_SAMPLE;

	if (header->event_count <= 1 || (!is_sample && !first->attributes.sample_id_all))
		return first;

	u64 fields = first->attributes.sample_type, id;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		id = identity_word(record, 0, 0);
	else if (fields & PERF_SAMPLE_ID)
		id = identity_word(record, fields & BEFORE_ID, fields & AFTER_TRAILING_ID);
	else
		return first;

	const struct perf_counter *counter = hash_map_find(&header->counters, id);

	return counter ? counter->event : is_sample && id ? NULL : first;
}

u64 perf_time_of(const struct perf_event *event, const struct perf_record *record)
{
	u64 fields = event->attributes.sample_type;

	if (!(fields & PERF_SAMPLE_TIME) ||
	    (record->header.type != PERF_RECORD_SAMPLE && !event->attributes.sample_id_all))
		return 0;

	u64 time = identity_word(record, fields & BEFORE_TIME, fields & AFTER_TRAILING_TIME);

	return time > INT64_MAX ? 0 : time;
}

struct perf_origin perf_origin_of(const struct perf_event *event, const struct perf_record *record)
{
	u64 fields = event->attributes.sample_id_all ? event->attributes.sample_type : 0;
	u64 after_ids = fields & (PERF_SAMPLE_TIME | AFTER_TRAILING_TIME);
	u64 ids = fields & PERF_SAMPLE_TID ? identity_word(record, 0, after_ids) : UINT64_MAX;
	u32 cpu = fields & PERF_SAMPLE_CPU
			  ? identity_word(record, 0, fields & PERF_SAMPLE_IDENTIFIER)
			  : UINT32_MAX;

	return (struct perf_origin){ ids, ids >> 32, cpu };
}

static void parse_counts(u64 format, struct cursor *body, struct perf_sample *sample)
{
	u32 times = count_bits(format &
			       (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	sample->count_count = 1;
	if (format & PERF_FORMAT_GROUP) {
		sample->count_count = cursor_u64(body);
		cursor_take(body, times, sizeof(u64));
		times = 0;
	}
	sample->count_stride = 1 + times + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST));
	sample->count_id_index = format & PERF_FORMAT_ID ? 1 + times : 0;
	sample->counts = cursor_take(body, sample->count_count, sample->count_stride * sizeof(u64));
}

static void skip_branches(const struct perf_event_attr *attributes, struct cursor *body)
{
	u64 count = cursor_u64(body);

	if (attributes->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(body);
	cursor_take(body, count, BRANCH_ENTRY_SIZE);
	if (attributes->branch_sample_type & BRANCH_COUNTERS)
		cursor_take(body, count, sizeof(u64));
}

static void parse_user_state(const struct perf_event_attr *attributes, struct cursor *body,
			     struct perf_sample *sample)
{
	if (attributes->sample_type & PERF_SAMPLE_REGS_USER) {
		sample->registers_abi = cursor_u64(body);
		if (sample->registers_abi)
			sample->registers = cursor_part(
				body, count_bits(attributes->sample_regs_user) * sizeof(u64));
	}
	if (attributes->sample_type & PERF_SAMPLE_STACK_USER) {
		u64 size = cursor_u64(body);

		sample->stack = cursor_part(body, size);

		u64 filled = size ? cursor_u64(body) : 0;

		sample->stack.end = sample->stack.next + MIN(filled, cursor_left(&sample->stack));
	}
}

bool perf_sample_parse(const struct perf_event *event, struct cursor body,
		       struct perf_sample *sample)
{
	const struct perf_event_attr *attributes = &event->attributes;
	u64 fields = attributes->sample_type;

#define WORD(field, otherwise) (fields & PERF_SAMPLE_##field ? cursor_u64(&body) : (otherwise))
	WORD(IDENTIFIER, 0);
	sample->ip = WORD(IP, 0);

	u64 ids = WORD(TID, UINT64_MAX);

	sample->pid = ids;
	sample->tid = ids >> 32;
	WORD(TIME, 0);
	sample->address = WORD(ADDR, 0);
	WORD(ID, 0);
	WORD(STREAM_ID, 0);
	sample->cpu = WORD(CPU, UINT32_MAX);
	sample->period = WORD(PERIOD, attributes->sample_period);
	sample->count_count = sample->chain_count = sample->registers_abi = 0;
	if (fields & PERF_SAMPLE_READ)
		parse_counts(attributes->read_format, &body, sample);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sample->chain_count = cursor_u64(&body);
		sample->chain = cursor_take(&body, sample->chain_count, sizeof(u64));
	}

	u32 raw_size = fields & PERF_SAMPLE_RAW ? cursor_u32(&body) : 0;

	sample->raw = cursor_part(&body, raw_size);
	sample->stack = cursor_part(&body, 0);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(attributes, &body);
	parse_user_state(attributes, &body, sample);
	return !body.overrun;
}
