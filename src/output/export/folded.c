/* Folded stacks: frames between semicolons, and a weight. */
#include <ctype.h>
#include <stdlib.h>

#include "analysis/flame.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "event/field_reader.h"
#include "output/escape.h"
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

/* flamegraph.pl would take a number after it for the first of two weights. */
static const char *space_before_number(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && isdigit((u8)space[1]) && !space[1 + strspn(space + 1, "0123456789.")]
		       ? space
		       : NULL;
}

/* What would end a frame or a line, would act on a terminal, or is not UTF-8, becomes \xNN. */
static void add_frame(struct buffer *buffer, const char *name, bool is_last)
{
	const char *end = name + strlen(name), *space = is_last ? space_before_number(name) : NULL;

	for (size_t size; name < end; name += size ?: 1) {
		size = *name >= ' ' && *name <= '~'
			       ? *name != ';' && name != space
			       : printable_letter_size((const u8 *)name, end - name);
		if (size)
			buffer_add(buffer, name, size);
		else
			add_escaped(buffer, name, 1, ESCAPE_HEX, NULL);
	}
	buffer_add_char(buffer, is_last ? ' ' : ';');
}

static void add_line(struct buffer *buffer, const struct flame_node *node, u64 weight)
{
	size_t depth = 0;

	for (const struct flame_node *above = node; above; above = above->parent)
		depth++;

	SCOPED_MEMORY const char **names = allocate(depth, sizeof(char *));

	for (size_t i = depth; node; node = node->parent)
		names[--i] = flame_name(node);
	for (size_t i = 0; i < depth; i++)
		add_frame(buffer, names[i], i + 1 == depth);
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
