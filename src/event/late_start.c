#include "event/late_start.h"

#include <stdlib.h>

#include "base/memory.h"
#include "event/timeline.h"

struct late_start {
	struct sink sink;
	struct timeline *timeline;
	u64 start;
	bool announces;
	size_t thread_count;
	struct exit_record last_exit;
};

static void count_threads(struct sink *sink, const struct event *event)
{
	container_of(sink, struct late_start, sink)->thread_count =
		event->thread_count - (event->kind == EVENT_EXIT);
}

struct late_start *late_start_new(const struct call_decoder *decoder, bool has_scheduling,
				  u64 start, bool announces)
{
	struct late_start *late = allocate(1, sizeof(*late));

	*late = (struct late_start){ { count_threads },
				     timeline_new(decoder, has_scheduling, &late->sink),
				     start,
				     announces };
	return late;
}

void late_start_free(struct late_start *late)
{
	if (late)
		timeline_free(late->timeline);
	free(late);
}

static void add_state(struct late_start *late, struct buffer *records)
{
	timeline_advance(late->timeline, late->start);
	timeline_add_attachment(late->timeline, late->announces, records);
	/* Else nothing would tell why the trace is empty. */
	if (late->announces && !late->thread_count && late->last_exit.task.head.size) {
		late->last_exit.task.head.time = late->start;
		buffer_add(records, &late->last_exit, sizeof(late->last_exit));
	}
}

bool late_start_take(struct late_start *late, struct buffer *batch, bool is_last)
{
	struct buffer kept = { 0 };
	size_t done = 0;

	while (done < batch->size) {
		const struct record *record = (const void *)(batch->bytes + done);

		if (record->kind == RECORD_DEFINITION)
			buffer_add(&kept, record, record->size);
		else if (record->time >= late->start)
			break;
		if (record->kind == RECORD_EXIT && record->size == sizeof(late->last_exit))
			memcpy(&late->last_exit, record, record->size);
		timeline_add(late->timeline, record, record->size);
		done += record->size;
	}

	bool begins = done < batch->size || is_last;

	if (begins)
		add_state(late, &kept);
	if (done < batch->size)
		buffer_add(&kept, batch->bytes + done, batch->size - done);
	buffer_free(batch);
	*batch = kept;
	return !begins;
}
