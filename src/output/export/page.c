/*
 * One HTML file. Items are written in batches as they come: their numbers, which the page reads
 * at once, and apart from those their texts, which it reads when asked. page/data.js is the reader.
 */
#include <stdlib.h>
#include <zlib.h>

#include "analysis/flame.h"
#include "analysis/tracks.h"
#include "base/memory.h"
#include "event/mark.h"
#include "event/stack.h"
#include "output/export/export.h"
#include "output/json/json_members.h"
#include "output/table/summary.h"
#include "output/table/table_output.h"
#include "output/text/event_text.h"
#include "output/text/schedule_text.h"

#define BATCH_TEXT_SIZE ((size_t)1 << 20)
#define NAME_BUDGET ((size_t)4 << 20)

/* Beside an item's kind. */
enum {
	ITEM_FAILED = 16,
	ITEM_IS_MESSAGE = 32,
};

/* Made by scripts/embed-page. */
extern const char page_head[], page_tail[];

static const struct summary_options summary_options = { .rows = 40 };

struct page {
	struct sink sink;
	struct stream *stream;
	struct trace_summary *summary;
	struct tracks tracks;
	struct flame flame;
	const struct flame_node *node; /* of the current event */

	struct name_table names;
	struct buffer numbers;
	struct buffer texts;
	struct text_writer text;
	struct buffer index;
	u64 item_count;
	u64 latest_end;
};

static void add_varint(struct buffer *buffer, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(buffer, (char)(value | 0x80));
	buffer_add_char(buffer, (char)value);
}

static void add_base64(struct buffer *buffer, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t i = 0; i < size; i += 3) {
		size_t left = size - i;
		u32 bits = bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) |
			   (left > 2 ? bytes[i + 2] : 0);
		char group[] = { digits[bits >> 18], digits[bits >> 12 & 63],
				 (char)(left > 1 ? digits[bits >> 6 & 63] : '='),
				 (char)(left > 2 ? digits[bits & 63] : '=') };

		buffer_add(buffer, group, sizeof(group));
	}
}

/* Deflated and in base 64, so that nothing can be taken for markup. It empties the buffer. */
static void add_page_part(struct stream *stream, const char *class, struct buffer *bytes)
{
	uLongf size = compressBound(bytes->size);
	u8 *packed = reallocate(NULL, size, 1);

	/* With this much room, it fails only for want of memory. */
	if (compress2(packed, &size, (const u8 *)buffer_text(bytes), bytes->size, Z_BEST_SPEED))
		abort();
	buffer_printf(&stream->buffer, "<script type=\"text/plain\" class=\"%s\">", class);
	add_base64(&stream->buffer, packed, size);
	buffer_add_text(&stream->buffer, "</script>\n");
	stream_flush(stream);
	free(packed);
	bytes->size = 0;
}

static void write_batch(struct page *page)
{
	add_page_part(page->stream, "items", &page->numbers);
	add_page_part(page->stream, "texts", &page->texts);
}

static void add_text(struct page *page, const struct item *item)
{
	const struct event *event = item->event;
	struct buffer *texts = &page->texts;

	if (item->kind == ITEM_STATE || item->kind == ITEM_WAKEUP) {
		buffer_add_text(texts, item->name);
		if (item->kind == ITEM_STATE && event->thread->call && item->state == RUN_BLOCKED)
			buffer_printf(texts, " in %s", event->thread->call->name);
		if (event_type(event)->changes_state && event->kind != EVENT_SUPERSEDED) {
			buffer_add_text(texts, ", until ");
			add_schedule_text(texts, event);
		}
	} else if (item->mark) {
		buffer_add_text(texts, item->name);
		buffer_add_text(texts, item->mark->cut ? " (cut short)" : "");
	} else if (item->kind == ITEM_SPAN) {
		buffer_add_text(texts, item->name);
		buffer_add_text(texts, event_times(event).is_timed ? "" : " (unfinished)");
	} else {
		add_event_text(&page->text, event);
		if (item->kind == ITEM_CALL)
			add_run_times_text(texts, event);
	}
	buffer_add_char(texts, '\0');
}

static u32 flags_of(const struct item *item)
{
	const struct event *event = item->event;

	if (item->kind == ITEM_CALL || item->kind == ITEM_OPERATION)
		return call_failed(event->call) && !call_is_mark(event->call) ? ITEM_FAILED : 0;
	if (item->kind != ITEM_INSTANT)
		return 0;
	if (item->mark)
		return ITEM_IS_MESSAGE;
	return event->kind == EVENT_LOSS || event->kind == EVENT_WARNING ? ITEM_FAILED : 0;
}

/* A state, a waker's track, or one more than the node in the flame graph that has the stack. */
static u64 detail_of(const struct page *page, const struct item *item)
{
	struct frame frame;

	if (item->kind == ITEM_STATE)
		return item->state;
	if (item->kind == ITEM_WAKEUP)
		return item->waker->index;
	if (!page->node || !event_place(item->event, &frame))
		return 0;

	/* Only a sample has no node of its own below its frames. */
	bool is_sample = !strcmp(event_category(item->event), "sample");

	return (is_sample ? page->node : page->node->parent)->named.index + 1;
}

static void put_item(struct tracks *tracks, const struct item *item)
{
	struct page *page = container_of(tracks, struct page, tracks);
	struct buffer *numbers = &page->numbers;
	const char *name = flags_of(item) & ITEM_IS_MESSAGE ? "mark" : item->name;
	const struct named *row = name_table_row(&page->names, name, strlen(name));
	u64 step = item->end - page->latest_end;

	add_varint(numbers, item->kind | flags_of(item));
	add_varint(numbers, item->track->index);
	add_varint(numbers, row->index);
	add_varint(numbers, (s64)step < 0 ? -step * 2 - 1 : step * 2);
	add_varint(numbers, item->end - item->start);
	add_varint(numbers, detail_of(page, item));
	if (item->kind == ITEM_COUNTER)
		buffer_add(numbers, &item->mark->value, sizeof(double));
	page->latest_end = item->end;
	page->item_count++;
	add_text(page, item);
	if (page->texts.size >= BATCH_TEXT_SIZE)
		write_batch(page);
}

static void name_track(struct tracks *tracks, const struct track *track)
{
	struct buffer *index = &container_of(tracks, struct page, tracks)->index;

	json_put_raw(index, NULL, "{");
	json_put_number(index, "pid", track->pid);
	json_put_number(index, "tid", track->tid);
	json_put_text(index, "comm", track->tid ? track->comm : "unknown threads");
	buffer_add_char(index, '}');
}

static void write_index(struct page *page)
{
	struct buffer *index = &page->index;
	struct cells summary = summary_cells(page->summary, VIEW_PAGE);

	buffer_add_text(index, "{\"tracks\":[");
	tracks_finish(&page->tracks);
	buffer_add_text(index, "],\"names\":[");
	for (size_t i = 0; i < page->names.count; i++)
		json_put_text(index, NULL, ((const struct named *)page->names.rows[i])->name);
	buffer_add_char(index, ']');
	json_put_number(index, "count", page->item_count);
	json_key(index, "summary");
	add_cells_json(index, &summary);
	json_key(index, "layouts");
	add_layouts_json(index, &summary);
	buffer_add_char(index, '}');
	add_page_part(page->stream, "index", index);
}

/* For each node in turn: one more than its parent's index, name, count, time and is_span. */
static void write_flame(struct page *page)
{
	struct buffer *list = &page->index;

	buffer_add_char(list, '[');
	for (size_t i = 0; i < page->flame.nodes.count; i++) {
		const struct flame_node *node = page->flame.nodes.rows[i];

		json_put_number(list, NULL, node->parent ? node->parent->named.index + 1 : 0);
		json_put_text(list, NULL, flame_name(node));
		json_put_number(list, NULL, node->count);
		json_put_number(list, NULL, node->time);
		json_put_number(list, NULL, node->is_span);
	}
	buffer_add_char(list, ']');
	add_page_part(page->stream, "flame", list);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct page *page = container_of(sink, struct page, sink);
	struct sink *summary = summary_sink(page->summary);

	summary->take(summary, event);
	page->node = flame_take(&page->flame, event);
	tracks_take(&page->tracks, event);
}

static bool flush(struct sink *sink)
{
	return !container_of(sink, struct page, sink)->stream->error_number;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct page *page = container_of(sink, struct page, sink);
	struct sink *summary = summary_sink(page->summary);
	bool ok = summary->finish(summary, error);

	write_batch(page);
	write_index(page);
	write_flame(page);
	buffer_add_text(&page->stream->buffer, page_tail);
	summary_free(page->summary);
	flame_free(&page->flame);
	name_table_free(&page->names, NULL);
	buffer_free(&page->numbers);
	buffer_free(&page->texts);
	buffer_free(&page->index);
	free(page);
	return ok;
}

struct sink *page_new(const struct trace_info *info, struct stream *stream)
{
	struct page *page = allocate(1, sizeof(*page));

	page->sink = (struct sink){ take_event, flush, finish };
	page->stream = stream;
	page->summary = summary_new(info, &summary_options);
	page->tracks = (struct tracks){ info->has_scheduling, put_item, name_track };
	flame_init(&page->flame, info);
	page->names = (struct name_table){ sizeof(struct named), NAME_BUDGET };
	event_text_init(&page->text, &page->texts);
	page->latest_end = info->start;
	buffer_add_text(&stream->buffer, page_head);
	return &page->sink;
}
