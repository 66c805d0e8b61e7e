/* Writes an event's fields as members of a JSON object that the caller has opened. */
#pragma once

#include "event/field_writer.h"
#include "event/fields.h"
#include "output/stack_cache.h"

#define KEPT_KEY_BITS 9

/* A name with its quotes and its colon, in a fixed size so that copying it is quick. */
struct kept_key {
	const char *name;
	char text[23];
	u8 size;
};

struct json_writer {
	struct field_writer fields;
	struct buffer *buffer;
	struct stack_cache stacks;
	struct kept_key keys[1 << KEPT_KEY_BITS]; /* by the address of the name */

	/* For add_flat_fields_json(). */
	bool is_in_arguments;
	struct buffer argument_names; /* each with its NUL */
};

/* With `paths`, those of descriptors are added. It must not move. */
void json_writer_init(struct json_writer *json, struct buffer *buffer, bool paths);
void json_writer_free(struct json_writer *json);

/* All of them, as docs/json.md has it. */
void add_fields_json(struct json_writer *json, const struct event *event);

/* The arguments and the outcome side by side, with "common_" before a name that clashes. */
void add_flat_fields_json(struct json_writer *json, const struct event *event);
