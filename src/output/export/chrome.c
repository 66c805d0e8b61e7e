/*
 * Trace Event JSON. Slices on one of its tracks must nest, and a thread's states do not nest with
 * its calls. So they, and spans that cut through calls, go on tracks with made-up thread ids.
 */
#include <stdlib.h>

#include "analysis/tracks.h"
#include "base/memory.h"
#include "event/mark.h"
#include "output/export/export.h"
#include "output/json/json_members.h"
#include "output/json/json_writer.h"

/* Above any real thread id, and easy to see through. */
#define SUBTRACK_STEP 10000000ULL

/* Of a microsecond, and the decimals that one takes. */
#define STEPS 2048
#define STEP_DIGITS 11
#define STEP_UNIT 1e11

enum subtrack {
	SUBTRACK_CALLS,
	SUBTRACK_STATES,
	SUBTRACK_SPANS,
	SUBTRACK_COUNT
};

struct chrome {
	struct sink sink;
	struct tracks tracks;
	const struct trace_info *info;
	struct stream *stream;
	struct json_writer values;
	struct buffer name;
	u64 event_count;
	u64 id_count;
};

/*
 * Viewers add and subtract times as doubles, in which decimal fractions would make slices overlap
 * that only touch. These steps are exact there for 50 days, and still round to the nanosecond.
 */
static double microseconds_at(const struct chrome *chrome, u64 time)
{
	u64 nanoseconds = time > chrome->info->start ? time - chrome->info->start : 0;
	u64 whole = nanoseconds / 1000, steps = (nanoseconds % 1000 * STEPS + 500) / 1000;

	return (double)whole + (double)steps / STEPS;
}

/* With all its digits. */
static void put_microseconds(struct buffer *out, const char *key, double microseconds)
{
	u64 whole = (u64)microseconds;

	json_put_number(out, key, whole);
	buffer_add_char(out, '.');
	buffer_add_padded(out, (u64)((microseconds - (double)whole) * STEP_UNIT), STEP_DIGITS, '0');
}

static struct buffer *begin_event(struct chrome *chrome, char phase, const char *name,
				  const struct track *track, enum subtrack subtrack)
{
	struct buffer *out = &chrome->stream->buffer;

	stream_flush_if_full(chrome->stream);
	buffer_add_text(out, chrome->event_count++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	buffer_add_char(out, phase);
	buffer_add_char(out, '"');
	json_put_text(out, "name", name);
	json_put_number(out, "pid", track->pid);
	json_put_number(out, "tid", track->tid + subtrack * SUBTRACK_STEP);
	return out;
}

static void put_moment(struct chrome *chrome, const char *category, u64 time)
{
	struct buffer *out = &chrome->stream->buffer;

	json_put_text(out, "cat", category);
	put_microseconds(out, "ts", microseconds_at(chrome, time));
}

static void put_duration(struct chrome *chrome, const struct item *item)
{
	double start = microseconds_at(chrome, item->start),
	       end = microseconds_at(chrome, item->end);

	put_microseconds(&chrome->stream->buffer, "dur", end > start ? end - start : 0);
}

static void end_with_details(struct chrome *chrome, const struct item *item)
{
	struct buffer *out = &chrome->stream->buffer;

	json_put_raw(out, "args", "{");
	if (item->mark && item->mark->cut)
		json_put_raw(out, "cut", "true");
	if (item->kind == ITEM_CALL && call_lacks_start(item->event->call))
		json_put_raw(out, "entry_unseen", "true");
	add_flat_fields_json(&chrome->values, item->event);
	buffer_add_text(out, "}}");
}

static void put_state(struct chrome *chrome, const struct item *item)
{
	static const char *const colours[] = { "thread_state_unknown", "thread_state_running",
					       "thread_state_runnable", "thread_state_sleeping" };
	struct buffer *out = begin_event(chrome, 'X', item->name, item->track, SUBTRACK_STATES);

	item->track->uses |= 1 << SUBTRACK_STATES;
	put_moment(chrome, "state", item->start);
	put_duration(chrome, item);
	json_put_text(out, "cname", colours[item->state]);
	buffer_add_char(out, '}');
}

/* Each end of the arrow lies inside a slice in which its thread runs. */
static void put_wakeup(struct chrome *chrome, const struct item *item)
{
	struct buffer *out = begin_event(chrome, 's', item->name, item->waker, SUBTRACK_STATES);

	put_moment(chrome, "wakeup", item->start);
	json_put_number(out, "id", ++chrome->id_count);
	buffer_add_char(out, '}');
	begin_event(chrome, 'f', item->name, item->track, SUBTRACK_STATES);
	put_moment(chrome, "wakeup", item->end + 1);
	json_put_number(out, "id", chrome->id_count);
	buffer_add_text(out, ",\"bp\":\"e\"}");
}

static void put_counter(struct chrome *chrome, const struct item *item)
{
	if (!__builtin_isfinite(item->mark->value))
		return;

	struct buffer *out = begin_event(chrome, 'C', item->name, item->track, SUBTRACK_CALLS);

	put_moment(chrome, "counter", item->end);
	json_put_raw(out, "args", "{");
	json_put_real(out, "value", item->mark->value);
	buffer_add_text(out, "}}");
}

static void put_overlapping(struct chrome *chrome, const struct item *item)
{
	struct buffer *out = begin_event(chrome, 'b', item->name, item->track, SUBTRACK_CALLS);

	put_moment(chrome, event_category(item->event), item->start);
	buffer_printf(out, ",\"id2\":{\"local\":\"%#llx\"}", ++chrome->id_count);
	end_with_details(chrome, item);
	begin_event(chrome, 'e', item->name, item->track, SUBTRACK_CALLS);
	put_moment(chrome, event_category(item->event), item->end);
	buffer_printf(out, ",\"id2\":{\"local\":\"%#llx\"}}", chrome->id_count);
}

static void put_on_thread(struct chrome *chrome, const struct item *item)
{
	enum subtrack subtrack =
		item->nesting == NESTS_WITH_SPANS ? SUBTRACK_SPANS : SUBTRACK_CALLS;
	bool is_instant = item->kind == ITEM_INSTANT ||
			  (item->kind == ITEM_FAULT && item->start == item->end);
	struct buffer *out =
		begin_event(chrome, is_instant ? 'i' : 'X', item->name, item->track, subtrack);

	item->track->uses |= 1 << subtrack;
	put_moment(chrome, event_category(item->event), item->start);
	if (is_instant)
		json_put_text(out, "s", item->track->tid ? "t" : "g");
	else
		put_duration(chrome, item);
	end_with_details(chrome, item);
}

static void put_item(struct tracks *tracks, const struct item *item)
{
	struct chrome *chrome = container_of(tracks, struct chrome, tracks);

	if (item->kind == ITEM_STATE)
		put_state(chrome, item);
	else if (item->kind == ITEM_WAKEUP)
		put_wakeup(chrome, item);
	else if (item->kind == ITEM_COUNTER)
		put_counter(chrome, item);
	else if (item->nesting == NESTS_NOWHERE)
		put_overlapping(chrome, item);
	else
		put_on_thread(chrome, item);
}

static void put_name(struct chrome *chrome, const char *what, const struct track *track,
		     enum subtrack subtrack)
{
	static const char *const suffixes[] = { "", " (state)", " (spans)" };
	struct buffer *out = begin_event(chrome, 'M', what, track, subtrack);

	chrome->name.size = 0;
	buffer_printf(&chrome->name, "%s%s", track->comm, suffixes[subtrack]);
	json_put_raw(out, "args", "{");
	json_put_text(out, "name", buffer_text(&chrome->name));
	buffer_add_text(out, "}}");
}

static void name_track(struct tracks *tracks, const struct track *track)
{
	struct chrome *chrome = container_of(tracks, struct chrome, tracks);

	if (!track->tid)
		return;
	if (track->tid == track->pid)
		put_name(chrome, "process_name", track, SUBTRACK_CALLS);
	for (enum subtrack subtrack = 0; subtrack < SUBTRACK_COUNT; subtrack++) {
		if (subtrack != SUBTRACK_CALLS && !(track->uses & 1 << subtrack))
			continue;
		put_name(chrome, "thread_name", track, subtrack);
		buffer_printf(begin_event(chrome, 'M', "thread_sort_index", track, subtrack),
			      ",\"args\":{\"sort_index\":%u}}",
			      (track->index + 1) * SUBTRACK_COUNT +
				      (subtrack + SUBTRACK_COUNT - 1) % SUBTRACK_COUNT);
	}
}

static void take_event(struct sink *sink, const struct event *event)
{
	tracks_take(&container_of(sink, struct chrome, sink)->tracks, event);
}

static bool flush(struct sink *sink)
{
	return !container_of(sink, struct chrome, sink)->stream->error_number;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct chrome *chrome = container_of(sink, struct chrome, sink);
	struct buffer *out = &chrome->stream->buffer;

	tracks_finish(&chrome->tracks);
	buffer_add_text(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{");
	json_put_text(out, "target", chrome->info->target);
	json_put_text(out, "host", chrome->info->host);
	json_put_text(out, "kernel", chrome->info->kernel);
	json_put_number(out, "start", chrome->info->start);
	buffer_add_text(out, "}}\n");
	json_writer_free(&chrome->values);
	buffer_free(&chrome->name);
	free(chrome);
	return true;
}

struct sink *chrome_new(const struct trace_info *info, struct stream *stream)
{
	struct chrome *chrome = allocate(1, sizeof(*chrome));

	chrome->sink = (struct sink){ take_event, flush, finish };
	chrome->tracks = (struct tracks){ info->has_scheduling, put_item, name_track };
	chrome->info = info;
	chrome->stream = stream;
	json_writer_init(&chrome->values, &stream->buffer, true);
	buffer_add_text(&stream->buffer, "{\"traceEvents\":[");
	return &chrome->sink;
}
