/* Folded stacks: frames between semicolons, and a weight. */
#include <stdlib.h>

#include "base/memory.h"
#include "event/point.h"
#include "output/export/export.h"
#include "output/export/flame.h"

#define FIELDS_SUGGESTED 20

enum weighing {
	BY_COUNT,
	BY_TIME,
	BY_FIELD
};

struct folded {
	struct sink sink;
	struct flame flame;
	struct stream *stream;
	enum weighing weighing;
	const char *field;

	struct writer finder;
	struct writer_ops finder_ops;
	const char *current_field;
	bool found;
	bool ever_found;
	u64 amount;
	struct name_table other_fields; /* until it has been found */
};

static void note_field(struct writer *out, const char *name, enum field_style style)
{
	container_of(out, struct folded, finder)->current_field = name;
}

static void note_number(struct writer *out, u64 value, enum number_format format)
{
	struct folded *folded = container_of(out, struct folded, finder);
	const char *name = folded->current_field;

	folded->current_field = NULL;
	if (!name || folded->found)
		return;
	if (!strcmp(name, folded->field)) {
		folded->found = folded->ever_found = true;
		folded->amount = format == NUMBER_SIGNED && (s64)value < 0 ? 0 : value;
	} else if (!folded->ever_found && folded->other_fields.count < FIELDS_SUGGESTED) {
		name_table_row(&folded->other_fields, name, strlen(name));
	}
}

static void offer(struct folded *folded, const char *name, s64 value)
{
	write_field(&folded->finder, name);
	write_number(&folded->finder, value, NUMBER_SIGNED);
}

/* The first number of that name; 0 if it is negative, or if there is none. */
static u64 field_of(struct folded *folded, const struct event *event)
{
	struct point_hit hit;

	folded->found = false;
	folded->amount = 0;
	if (event->kind == EVENT_POINT && point_hit_of(event, &hit)) {
		point_hit_write(&hit, &folded->finder);
		if (point_hit_period(&hit))
			offer(folded, "period", (s64)point_hit_period(&hit));
	} else if (event->kind == EVENT_CALL_END || event->kind == EVENT_OPERATION) {
		const struct call *call = event->call;

		if (call->exit)
			offer(folded, "ret", call->exit->result);
		if (!folded->found && call_write(call, CALL_ENTRY_ARGUMENTS, &folded->finder) &&
		    call->exit)
			call_write(call, CALL_EXIT_ARGUMENTS, &folded->finder);
	}
	return folded->amount;
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct folded *folded = container_of(sink, struct folded, sink);
	struct flame_node *node = flame_take(&folded->flame, event);

	if (node && folded->weighing == BY_FIELD)
		node->amount += field_of(folded, event);
}

/* What would end a frame or a line, or would act on a terminal, becomes \xNN. */
static void add_frame(struct buffer *buffer, const char *name)
{
	for (const u8 *next = (const u8 *)name; *next; next++) {
		bool is_c1 = next > (const u8 *)name && next[-1] == 0xc2 && *next < 0xa0;
		bool starts_c1 = *next == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0;

		if (*next < ' ' || *next == ';' || *next == 0x7f || (is_c1 && *next >= 0x80) ||
		    starts_c1) {
			buffer_add_text(buffer, "\\x");
			buffer_add_hex(buffer, *next, 2);
		} else {
			buffer_add_char(buffer, (char)*next);
		}
	}
}

static void add_line(struct buffer *buffer, const struct flame_node *node, u64 weight)
{
	size_t depth = 0;

	for (const struct flame_node *above = node; above; above = above->parent)
		depth++;

	const char **names = allocate(depth, sizeof(char *));

	for (size_t i = depth; node; node = node->parent)
		names[--i] = flame_name(node);
	for (size_t i = 0; i < depth; i++) {
		add_frame(buffer, names[i]);
		buffer_add_char(buffer, i + 1 < depth ? ';' : ' ');
	}
	buffer_add_unsigned(buffer, weight);
	buffer_add_char(buffer, '\n');
	free(names);
}

static bool refuse_field(const struct folded *folded, struct error *error)
{
	struct buffer choices = { 0 };

	buffer_add_text(&choices, "count, time");
	for (size_t i = 0; i < folded->other_fields.count; i++)
		buffer_printf(&choices, ", %s",
			      ((const struct named *)folded->other_fields.rows[i])->name);
	error_set(error, "no event has an integer called '%s'; give --weight one of: %s",
		  folded->field, buffer_text(&choices));
	buffer_free(&choices);
	return false;
}

static bool add_lines(const struct folded *folded, struct error *error)
{
	const struct name_table *nodes = &folded->flame.nodes;

	if (folded->weighing == BY_FIELD && !folded->ever_found)
		return refuse_field(folded, error);
	for (size_t i = 0; i < nodes->count; i++) {
		const struct flame_node *node = nodes->rows[i];
		u64 weights[] = { node->count, node->time, node->amount };

		if (weights[folded->weighing])
			add_line(&folded->stream->buffer, node, weights[folded->weighing]);
		stream_flush_if_full(folded->stream);
	}
	return folded->weighing != BY_TIME || !nodes->count || stream_position(folded->stream) ||
	       FAIL(error, "none of these events has a duration; use --weight=count");
}

static bool flush(struct sink *sink)
{
	return true;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct folded *folded = container_of(sink, struct folded, sink);
	bool ok = add_lines(folded, error);

	flame_free(&folded->flame);
	name_table_free(&folded->other_fields, NULL);
	free(folded);
	return ok;
}

struct sink *folded_new(const struct trace_info *info, const char *weight, struct stream *stream)
{
	struct folded *folded = allocate(1, sizeof(*folded));

	folded->sink = (struct sink){ take_event, flush, finish };
	flame_init(&folded->flame, info);
	folded->stream = stream;
	folded->weighing = !strcmp(weight, "count")  ? BY_COUNT
			   : !strcmp(weight, "time") ? BY_TIME
						     : BY_FIELD;
	folded->field = weight;
	folded->finder.ops = &folded->finder_ops;
	folded->finder_ops = writer_ignoring_ops;
	folded->finder_ops.field = note_field;
	folded->finder_ops.number = note_number;
	folded->other_fields.row_size = sizeof(struct named);
	return &folded->sink;
}
