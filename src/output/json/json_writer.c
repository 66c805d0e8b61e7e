#include "output/json/json_writer.h"

#include <stdio.h>

#include "base/memory.h"
#include "output/json/json_members.h"

static __attribute__((noinline)) void add_new_key(struct buffer *buffer,
						  const struct event_field *field,
						  struct kept_key *kept)
{
	size_t start = buffer->size;

	add_json_text(buffer, field->name);
	buffer_add_char(buffer, ':');
	if (field->name_lasts && buffer->size - start <= sizeof(kept->text)) {
		*kept = (struct kept_key){ field->name, .size = buffer->size - start };
		memcpy(kept->text, buffer->bytes + start, kept->size);
	}
}

static inline void add_key(struct json_writer *json, const struct event_field *field)
{
	struct kept_key *kept =
		&json->keys[(uintptr_t)field->name * 0x9e3779b97f4a7c15 >> (64 - KEPT_KEY_BITS)];

	if (kept->name != field->name)
		return add_new_key(json->buffer, field, kept);
	memcpy(buffer_reserve(json->buffer, sizeof(kept->text)), kept->text, sizeof(kept->text));
	json->buffer->size += kept->size;
}

static bool put_field(struct field_writer *fields, const struct event_field *field)
{
	struct json_writer *json = container_of(fields, struct json_writer, fields);
	struct buffer *buffer = json->buffer;

	if (field->type < FIELD_IS_OBJECT_END)
		json_key(buffer, NULL);
	if (field->name)
		add_key(json, field);
	switch (field->type) {
	case FIELD_IS_NULL:
		buffer_add_text(buffer, "null");
		break;
	case FIELD_IS_BOOLEAN:
		buffer_add_text(buffer, field->number ? "true" : "false");
		break;
	case FIELD_IS_NEGATIVE:
		buffer_add_signed(buffer, (s64)field->number);
		break;
	case FIELD_IS_UNSIGNED:
		buffer_add_unsigned(buffer, field->number);
		break;
	case FIELD_IS_HEX:
		buffer_add_text(buffer, "\"0x");
		buffer_add_hex(buffer, field->number, 0);
		buffer_add_char(buffer, '"');
		break;
	case FIELD_IS_REAL:
		buffer_add(buffer, field->bytes, field->size);
		break;
	case FIELD_IS_TEXT:
		return add_json_string(buffer, field->bytes, field->size);
	default:
		buffer_add_char(buffer, "{[}]"[field->type - FIELD_IS_OBJECT]);
	}
	return true;
}

void json_writer_init(struct json_writer *json, struct buffer *buffer, bool paths)
{
	*json = (struct json_writer){ .buffer = buffer };
	field_writer_init(&json->fields, put_field, paths);
}

void json_writer_free(struct json_writer *json)
{
	field_writer_free(&json->fields);
	stack_cache_free(&json->stacks);
	buffer_free(&json->argument_names);
}

static void add_stack(struct json_writer *json, const struct event *event)
{
	struct stack stack;

	if (!event_stack(event, &stack))
		return write_event_stack(event, &json->fields.writer);
	json_key(json->buffer, NULL);

	size_t start = json->buffer->size;

	if (stack_cache_recall(&json->stacks, &stack, json->buffer))
		return;
	write_event_stack(event, &json->fields.writer);
	stack_cache_keep(&json->stacks, &stack, json->buffer, start);
}

void add_fields_json(struct json_writer *json, const struct event *event)
{
	event_write(event, PART_ALL, &json->fields.writer);
	field_writer_finish(&json->fields);
	add_stack(json, event);
}

static bool put_flat_field(struct field_writer *fields, const struct event_field *field)
{
	struct json_writer *json = container_of(fields, struct json_writer, fields);
	struct buffer *names = &json->argument_names;
	struct event_field renamed = *field;
	char name[32];

	if (!field->name || fields->container != fields->levels)
		return put_field(fields, field);
	if (json->is_in_arguments) {
		buffer_add(names, field->name, strlen(field->name) + 1);
		return put_field(fields, field);
	}
	for (const char *next = names->bytes; next < names->bytes + names->size;
	     next += strlen(next) + 1) {
		if (!strcmp(next, field->name)) {
			snprintf(name, sizeof(name), "common_%s", next);
			renamed.name_lasts = false;
			renamed.name = name;
		}
	}
	return put_field(fields, &renamed);
}

void add_flat_fields_json(struct json_writer *json, const struct event *event)
{
	json->fields.put = put_flat_field;
	json->argument_names.size = 0;
	json->is_in_arguments = true;
	if (event_type(event)->arguments)
		event_type(event)->arguments(event, &json->fields.writer);
	json->is_in_arguments = false;
	event_write(event, PART_OUTCOME, &json->fields.writer);
	json->fields.put = put_field;
	field_writer_finish(&json->fields);
	add_stack(json, event);
}
