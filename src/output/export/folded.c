/* Folded stacks: frames between semicolons, and a weight. */
#include <stdlib.h>

#include "analysis/flame.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "event/field_reader.h"
#include "output/export/export.h"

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
	struct field_reader field;
};

static void take_event(struct sink *sink, const struct event *event)
{
	struct folded *folded = container_of(sink, struct folded, sink);
	struct flame_node *node = flame_take(&folded->flame, event);
	const struct event_field *amount = node && folded->weighing == BY_FIELD
						   ? field_reader_read(&folded->field, event)
						   : NULL;

	if (amount && amount->type == FIELD_IS_UNSIGNED)
		node->amount += amount->number;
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

	SCOPED_MEMORY const char **names = allocate(depth, sizeof(char *));

	for (size_t i = depth; node; node = node->parent)
		names[--i] = flame_name(node);
	for (size_t i = 0; i < depth; i++) {
		add_frame(buffer, names[i]);
		buffer_add_char(buffer, i + 1 < depth ? ';' : ' ');
	}
	buffer_add_unsigned(buffer, weight);
	buffer_add_char(buffer, '\n');
}

static bool refuse_field(const struct folded *folded, struct error *error)
{
	SCOPED_BUFFER struct buffer choices = { 0 };

	buffer_add_text(&choices, "count, time, ret");
	for (size_t i = 0; i < folded->field.others.count; i++)
		buffer_printf(&choices, ", %s",
			      ((const struct named *)folded->field.others.rows[i])->name);
	return FAIL(error, "no event has an integer called '%s'; give --weight one of: %s",
		    folded->field.name, buffer_text(&choices));
}

static bool add_lines(const struct folded *folded, struct error *error)
{
	const struct name_table *nodes = &folded->flame.nodes;

	if (folded->weighing == BY_FIELD && !folded->field.was_ever_found)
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
	field_reader_free(&folded->field);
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
	field_reader_init(&folded->field, weight, 1 << FIELD_IS_NEGATIVE | 1 << FIELD_IS_UNSIGNED);
	/* A probe's "duration" must not be added to those of calls. */
	folded->field.own_only = !folded->field.common_only && strcmp(weight, "period") != 0;
	return &folded->sink;
}
