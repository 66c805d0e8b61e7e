#include "script/value_builder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "event/fields.h"
#include "event/stack.h"

#define REPLACEMENT "\xef\xbf\xbd"

/* Bytes that are not UTF-8 become U+FFFD, which makes the text longer. */
static struct script_value valid_text(struct arena *arena, const char *bytes, size_t size)
{
	size_t valid = utf8_valid_length(bytes, size);

	if (valid == size)
		return copied_text(arena, bytes, size);

	char *text = arena_allocate(arena, size + 1, strlen(REPLACEMENT)), *next = text;

	for (const char *end = bytes + size; bytes < end;
	     valid = utf8_valid_length(bytes, end - bytes)) {
		next = valid ? mempcpy(next, bytes, valid) : stpcpy(next, REPLACEMENT);
		bytes += valid ?: 1;
	}
	return bytes_value(SCRIPT_TEXT, text, next - text);
}

/* One without a fraction is an integer, as it is to a reader of JSON. */
static struct script_value number_of(struct arena *arena, const char *digits)
{
	if (digits[strspn(digits, "-0123456789")])
		return (struct script_value){ SCRIPT_FLOAT, .real = strtod(digits, NULL) };
	errno = 0;

	struct script_value whole = *digits == '-' ? signed_value(strtoll(digits, NULL, 10))
						   : unsigned_value(strtoull(digits, NULL, 10));

	return errno ? bytes_value(SCRIPT_LONG_INTEGER, arena_format(arena, "%s", digits),
				   strlen(digits))
		     : whole;
}

static struct script_value value_of(struct arena *arena, const struct event_field *field)
{
	switch (field->type) {
	case FIELD_IS_BOOLEAN:
		return (struct script_value){ SCRIPT_BOOLEAN, .number = field->number };
	case FIELD_IS_NEGATIVE:
		return signed_value((s64)field->number);
	case FIELD_IS_UNSIGNED:
		return unsigned_value(field->number);
	case FIELD_IS_HEX:
		return text_value(arena_format(arena, "0x%llx", field->number));
	case FIELD_IS_REAL:
		return number_of(arena, field->bytes);
	case FIELD_IS_TEXT:
		return valid_text(arena, field->bytes, field->size);
	default:
		return (struct script_value){ SCRIPT_NULL };
	}
}

static bool put_field(struct field_writer *fields, const struct event_field *field)
{
	struct value_builder *builder = container_of(fields, struct value_builder, fields);
	struct collection *outer = builder->innermost;
	struct arena *arena = outer->arena;
	const char *key =
		field->name ? valid_text(arena, field->name, strlen(field->name)).bytes : NULL;

	if (field->type >= FIELD_IS_OBJECT_END) {
		collect(--builder->innermost, outer->value.key, outer->value);
	} else if (field->type >= FIELD_IS_OBJECT) {
		*++builder->innermost = collection_of(
			field->type == FIELD_IS_OBJECT ? SCRIPT_MAP : SCRIPT_LIST, arena);
		builder->innermost->value.key = key;
	} else {
		collect(outer, key, value_of(arena, field));
	}
	return field->type != FIELD_IS_TEXT || outer->last->size == field->size;
}

void value_builder_init(struct value_builder *builder, struct arena *arena, bool paths)
{
	field_writer_init(&builder->fields, put_field, paths);
	builder->innermost = builder->open;
	*builder->open = collection_of(SCRIPT_MAP, arena);
}

struct script_value value_builder_take(struct value_builder *builder)
{
	field_writer_finish(&builder->fields);

	struct script_value map = builder->open->value;

	*builder->open = collection_of(SCRIPT_MAP, builder->open->arena);
	return map;
}

struct script_value event_value(struct value_builder *builder, const struct event *event)
{
	struct writer *out = &builder->fields.writer;

	if (event->kind == EVENT_CALL_ENTRY) {
		struct event call = *event;

		call.kind = EVENT_CALL_END;
		event_write(&call, PART_HEAD, out);
		event_write(event, PART_ARGUMENTS, out);
	} else if (event_kind_name(event)) {
		event_write(event, PART_ALL, out);
	} else {
		return (struct script_value){ SCRIPT_NULL };
	}
	write_event_stack(event, out);
	return value_builder_take(builder);
}
