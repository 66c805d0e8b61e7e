#include "output/perf/perf_text.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "event/tracepoint.h"
#include "output/perf/perf_trace.h"
#include "output/stack_cache.h"

#define ADDRESS_WIDTH 16

#define HEAD_COLUMNS \
	(COLUMN_OF_COMM | COLUMN_OF_TID | COLUMN_OF_CPU | COLUMN_OF_TIME | COLUMN_OF_EVENT)
#define FRAME_COLUMNS (COLUMN_OF_IP | COLUMN_OF_SYMBOL | COLUMN_OF_OFFSET | COLUMN_OF_OBJECT)

/* What is worked out once for a type. */
struct layout {
	u32 columns[2]; /* without and with a stack */
	struct buffer name;
	struct tep_event *unparsed;
};

/* The start of a line up to the fraction of its time, which the next line mostly shares. */
struct head {
	struct head_key {
		char comm[COMM_SIZE];
		u64 seconds;
		u32 pid;
		u32 tid;
		u32 cpu;
		u32 columns;
		u64 padded;
	} key;
	struct buffer text;
};

struct perf_text {
	struct sink sink;
	struct perf_text_options options;
	struct stream *stream;
	struct perf_view *view;
	bool from_perf;
	bool began;
	bool lines_wanted;
	bool lines_found;
	u64 origin;
	size_t name_width;
	bool shows_places; /* of all tracepoints, as perf does if some have backtraces */
	struct layout *layouts;
	size_t layout_count;
	struct head head;
	struct stack_cache stacks[2]; /* for tracepoints and for samples */
};

static void add_right(struct buffer *buffer, const char *text, size_t size, size_t width)
{
	buffer_repeat(buffer, ' ', width > size ? width - size : 0);
	buffer_add(buffer, text, size);
}

static void add_address(struct buffer *buffer, u64 address)
{
	buffer_repeat(buffer, ' ', address ? __builtin_clzll(address) / 4 : ADDRESS_WIDTH - 1);
	buffer_add_hex(buffer, address, 0);
}

static void add_head(struct buffer *buffer, const struct head_key *key)
{
	u32 columns = key->columns;

	if (columns & COLUMN_OF_COMM) {
		add_right(buffer, key->comm, strnlen(key->comm, COMM_SIZE),
			  key->padded ? COMM_SIZE : 0);
		buffer_add_char(buffer, ' ');
	}
	if (columns & COLUMN_OF_PID && columns & COLUMN_OF_TID)
		buffer_printf(buffer, "%5d/%-5d ", (int)key->pid, (int)key->tid);
	else if (columns & (COLUMN_OF_PID | COLUMN_OF_TID)) {
		u32 id = columns & COLUMN_OF_PID ? key->pid : key->tid;

		if ((int)id < 0)
			buffer_printf(buffer, "%5d", (int)id);
		else
			buffer_add_padded(buffer, id, 5, ' ');
		buffer_add_char(buffer, ' ');
	}
	if (columns & COLUMN_OF_CPU) {
		buffer_add_char(buffer, '[');
		if (key->cpu == CPU_UNKNOWN)
			buffer_add_text(buffer, "-01");
		else
			buffer_add_padded(buffer, key->cpu, 3, '0');
		buffer_add_text(buffer, "] ");
	}
	if (columns & COLUMN_OF_TIME) {
		buffer_add_padded(buffer, key->seconds, 5, ' ');
		buffer_add_char(buffer, '.');
	}
}

static void add_start(struct perf_text *text, const struct perf_event *event, u32 columns,
		      bool padded)
{
	struct buffer *buffer = &text->stream->buffer;
	struct head *head = &text->head;
	u64 time = event->time - MIN(text->origin, event->time), fraction = time % NS_PER_SECOND;
	struct head_key key = { "",	    time / NS_PER_SECOND, event->pid,
				event->tid, event->cpu,		  columns,
				padded };

	memcpy(key.comm, event->comm, COMM_SIZE);
	if (memcmp(&key, &head->key, sizeof(key)) != 0 || !head->text.bytes) {
		head->key = key;
		head->text.size = 0;
		add_head(&head->text, &key);
		buffer_text(&head->text);
	}
	buffer_add(buffer, head->text.bytes, head->text.size);
	if (!(columns & COLUMN_OF_TIME))
		return;
	if (text->options.nanoseconds)
		buffer_add_padded(buffer, fraction, 9, '0');
	else
		buffer_add_padded(buffer, fraction / 1000, 6, '0');
	buffer_add_text(buffer, ": ");
}

static void add_source_line(struct perf_text *text, struct buffer *buffer,
			    const struct frame *frame)
{
	text->lines_wanted = true;
	text->lines_found |= frame->file || text->from_perf;
	if (frame->file)
		buffer_printf(buffer, "\n  %s:%u", basename(frame->file), frame->line);
	else if (text->from_perf && frame->object && !strstr(frame->object, "/tmp/perf-"))
		buffer_printf(buffer, "\n  %s[%llx]", basename(frame->object),
			      frame->object_offset);
}

/* What follows a frame's address. */
static void add_frame(struct perf_text *text, struct buffer *buffer, const struct frame *frame,
		      u32 columns)
{
	if (columns & COLUMN_OF_SYMBOL) {
		buffer_add_char(buffer, ' ');
		buffer_add_text(buffer, frame->symbol ?: "[unknown]");
		if (frame->symbol && columns & COLUMN_OF_OFFSET) {
			buffer_add_text(buffer, "+0x");
			buffer_add_hex(buffer, frame->symbol_offset, 0);
		}
	}
	if (columns & COLUMN_OF_OBJECT && !frame->inlined) {
		buffer_add_text(buffer, " (");
		buffer_add_text(buffer, frame->object ?: "[unknown]");
		buffer_add_char(buffer, ')');
	}
	if (columns & COLUMN_OF_LINE)
		add_source_line(text, buffer, frame);
	if (frame->inlined)
		buffer_add_text(buffer, " (inlined)");
}

static void add_frames(struct perf_text *text, struct buffer *buffer, const struct stack *stack,
		       u32 columns)
{
	u32 count = MIN(stack->frame_count, text->options.frame_limit ?: UINT32_MAX);

	buffer_add_char(buffer, '\n');
	for (u32 i = 0; i < count; i++) {
		struct frame frame = stack_frame(stack, i);

		count += frame.is_gap && count < stack->frame_count;
		if ((frame.inlined && text->options.hides_inlined) ||
		    (frame.is_gap && text->from_perf))
			continue;
		buffer_add_char(buffer, '\t');
		add_address(buffer, frame.object ? frame.object_offset : frame.ip);
		add_frame(text, buffer, &frame, columns);
		buffer_add_char(buffer, '\n');
	}
	/* In the shape of a frame, for the programs that read this text. */
	if (stack->cut && count == stack->frame_count && !text->from_perf)
		buffer_printf(buffer, "\t%16d [cut: %s] ([unknown])\n", 0,
			      stack_cut_reason(stack->cut));
}

static void add_stack(struct perf_text *text, const struct perf_event *event,
		      const struct stack *stack, u32 columns)
{
	struct stack_cache *cache = &text->stacks[event->type->is_sample];
	struct buffer *buffer = &text->stream->buffer;
	size_t start = buffer->size;

	if (stack_cache_recall(cache, stack, buffer))
		return;
	add_frames(text, buffer, stack, columns);
	stack_cache_keep(cache, stack, buffer, start);
}

static void add_place(struct perf_text *text, struct buffer *buffer, const struct perf_event *event,
		      u32 columns)
{
	struct frame frame = { .ip = event->ip };

	event_place(event->source, &frame);
	frame.inlined = false;
	buffer_add_char(buffer, ' ');
	add_address(buffer, event->ip ?: frame.ip);
	add_frame(text, buffer, &frame, columns);
}

static void plan_layout(const struct perf_text *text, const struct perf_type *type,
			struct layout *layout)
{
	const struct perf_columns *choices = &text->options.columns;
	const struct column_choice *choice =
		type->is_sample ? &choices->of_samples : &choices->of_tracepoints;
	u32 usual = HEAD_COLUMNS | (type->has_address ? COLUMN_OF_ADDRESS : 0) |
		    (type->is_sample ? COLUMN_OF_PERIOD | FRAME_COLUMNS : COLUMN_OF_TRACE) |
		    (text->shows_places ? FRAME_COLUMNS : 0);
	u32 lacking = (type->lacks_cpu ? COLUMN_OF_CPU : 0) |
		      (type->lacks_time ? COLUMN_OF_TIME : 0) |
		      (type->is_sample ? COLUMN_OF_TRACE : 0);
	const char *name = type->point->full_name;

	layout->columns[false] = chosen_columns(choice, usual) & ~lacking;
	layout->columns[true] = chosen_columns(choice, usual | FRAME_COLUMNS) & ~lacking;
	add_right(&layout->name, name, strlen(name), text->name_width);
	buffer_add_text(&layout->name, ": ");
	layout->unparsed = unparsed_format_of(type->point);
}

static const struct layout *layout_of(struct perf_text *text, const struct perf_type *type)
{
	while (text->layout_count <= type->index)
		APPEND(text->layouts, text->layout_count, (struct layout){ 0 });
	if (!text->layouts[type->index].name.size)
		plan_layout(text, type, &text->layouts[type->index]);
	return &text->layouts[type->index];
}

static void add_event(struct perf_text *text, const struct perf_event *event)
{
	struct buffer *buffer = &text->stream->buffer;
	const struct layout *layout = layout_of(text, event->type);
	struct stack stack;
	bool has_stack = !text->options.hides_stacks && event->source->kind != EVENT_CALL_END &&
			 event_stack(event->source, &stack);
	u32 columns = layout->columns[has_stack];

	if (!columns)
		return;
	add_start(text, event, columns, !has_stack || !(columns & COLUMN_OF_IP));
	if (columns & COLUMN_OF_PERIOD) {
		buffer_add_padded(buffer, perf_event_period(event), 10, ' ');
		buffer_add_char(buffer, ' ');
	}
	if (columns & COLUMN_OF_EVENT)
		buffer_add(buffer, layout->name.bytes, layout->name.size);
	if (columns & COLUMN_OF_TRACE)
		add_perf_trace(buffer, event, layout->unparsed);
	if (columns & COLUMN_OF_ADDRESS)
		add_address(buffer, perf_event_address(event));
	if (columns & COLUMN_OF_IP && has_stack)
		add_stack(text, event, &stack, columns);
	else if (columns & COLUMN_OF_IP)
		add_place(text, buffer, event, columns);
	buffer_add_char(buffer, '\n');
}

static void measure_point(void *context, const struct perf_type *type)
{
	struct perf_text *text = context;

	text->name_width = MAX(text->name_width, strlen(type->point->full_name));
	text->shows_places |=
		type->has_callchains && !type->is_sample && !text->options.hides_stacks;
}

static void take_event(struct sink *sink, const struct event *source)
{
	struct perf_text *text = container_of(sink, struct perf_text, sink);
	const struct perf_type *type = perf_view_type(text->view, source, FORM_SHOWN);
	struct perf_event event;

	if (!type)
		return;
	perf_view_read(text->view, type, source, &event);
	if (!text->began) {
		perf_view_each_point(text->view, source->definitions, measure_point, text);
		text->origin = text->options.relative_times ? event.time : 0;
		text->began = true;
	}
	add_event(text, &event);
	stream_flush_if_full(text->stream);
}

static bool flush(struct sink *sink)
{
	return stream_flush(container_of(sink, struct perf_text, sink)->stream);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct perf_text *text = container_of(sink, struct perf_text, sink);
	bool ok = !text->lines_wanted || text->lines_found ||
		  FAIL(error, "-F srcline found no source lines; record with --stack-trace=source");

	for (size_t i = 0; i < text->layout_count; i++) {
		buffer_free(&text->layouts[i].name);
		tracepoint_parse_free(text->layouts[i].unparsed);
	}
	for (size_t i = 0; i < ARRAY_SIZE(text->stacks); i++)
		stack_cache_free(&text->stacks[i]);
	free(text->layouts);
	buffer_free(&text->head.text);
	perf_view_free(text->view);
	free(text);
	return ok;
}

struct sink *perf_text_with(const struct perf_text_options *options, const struct trace_info *info,
			    struct stream *stream)
{
	struct perf_text *text = allocate(1, sizeof(*text));

	text->sink = (struct sink){ take_event, flush, finish };
	text->options = *options;
	text->stream = stream;
	text->view = perf_view_new(info, options->raw_calls);
	text->from_perf = info->from_perf;
	return &text->sink;
}

struct sink *perf_text_new(const struct trace_info *info, struct stream *stream)
{
	return perf_text_with(&(struct perf_text_options){ 0 }, info, stream);
}

void add_perf_event_line(struct buffer *buffer, const struct perf_event *event)
{
	buffer_printf(buffer, "%.*s %d %llu.%06llu: %s: ", COMM_SIZE, event->comm, (int)event->tid,
		      event->time / NS_PER_SECOND, event->time % NS_PER_SECOND / 1000,
		      event->type->point->full_name);
	add_perf_trace(buffer, event, NULL);
}
