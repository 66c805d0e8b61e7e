#include "file/perf/perf_notices.h"

#define FIRST_POINT 0xfff0 /* beyond the events of any file */

enum notice_kind {
	NOTICE_SWITCH,
	NOTICE_THROTTLE,
	NOTICE_UNTHROTTLE,
	NOTICE_NONE
};

static const struct {
	const char *name;
	const char *fields[NOTICE_VALUE_LIMIT];
} layouts[] = {
	[NOTICE_SWITCH] = { "context_switch", { "other_pid", "other_tid", "out", "preempted" } },
	[NOTICE_THROTTLE] = { "throttle", { "time", "id", "stream_id" } },
	[NOTICE_UNTHROTTLE] = { "unthrottle", { "time", "id", "stream_id" } },
};

static enum notice_kind kind_of(u32 type)
{
	switch (type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return NOTICE_SWITCH;
	case PERF_RECORD_THROTTLE:
		return NOTICE_THROTTLE;
	case PERF_RECORD_UNTHROTTLE:
		return NOTICE_UNTHROTTLE;
	default:
		return NOTICE_NONE;
	}
}

bool perf_record_is_notice(u32 type)
{
	return kind_of(type) != NOTICE_NONE;
}

static void define(enum notice_kind kind, struct buffer *batch)
{
	struct point *point = point_new(POINT_TRACEPOINT, "perf", layouts[kind].name);
	const struct value_type *type =
		point_add_scalar(point, VALUE_INTEGER, sizeof(s64), VALUE_SIGNED);

	point->flags = POINT_IS_NOTICE;
	for (u32 i = 0; i < NOTICE_VALUE_LIMIT && layouts[kind].fields[i]; i++)
		point_place_field(point, (struct point_field){ layouts[kind].fields[i], type,
							       PLACE_FIXED, i * sizeof(s64) });
	add_point_definition(batch, FIRST_POINT + kind, point);
	point_free(point);
}

bool perf_notice_read(struct perf_notice *notice, const struct perf_header *header,
		      struct perf_record record, u32 *defined, struct buffer *batch)
{
	enum notice_kind kind = kind_of(record.header.type);
	const struct perf_event *event = perf_event_of(header, &record);
	s64 *values = notice->values;

	if (!event)
		return false;
	*notice = (struct perf_notice){ FIRST_POINT + kind, perf_origin_of(event, &record) };
	if (kind == NOTICE_SWITCH) {
		bool names_other = record.header.type == PERF_RECORD_SWITCH_CPU_WIDE;

		values[0] = names_other ? (s32)cursor_u32(&record.body) : -1;
		values[1] = names_other ? (s32)cursor_u32(&record.body) : -1;
		values[2] = !!(record.header.misc & PERF_RECORD_MISC_SWITCH_OUT);
		values[3] = values[2] && record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	} else {
		for (size_t i = 0; layouts[kind].fields[i]; i++)
			values[i] = (s64)cursor_u64(&record.body);
	}
	if (!(*defined >> kind & 1))
		define(kind, batch);
	*defined |= 1U << kind;
	return !record.body.overrun;
}
