/* The shapes of values that have no other values of the program in them, and their helpers. */
#pragma once

#include "probe/values/shape.h"

#define TAG_SIZE ((u32)sizeof(struct variant_tag))
#define SLOT_SIZE ((u32)sizeof(struct string_slot))

struct shape *shape_new(enum shape_kind kind, struct object object, enum value_kind value_kind,
			u32 size);

void shape_add_part(struct shape *whole, struct shape *part, struct arena *arena);

/* These also make room for the part in the type. With a name, it becomes a member. */
void shape_add(struct shape *whole, const char *name, struct shape *part, struct arena *arena);
void shape_add_variant(struct shape *whole, const char *name, struct shape *part,
		       const struct term *condition, struct arena *arena);

/* What a variant like None holds. */
struct shape *empty_payload(struct object whole);

/* A number, a bool, an enum or a pointer; else NULL. */
struct shape *scalar_shape(struct object object);

struct shape *c_string_shape(struct object pointer);
struct shape *text_shape(struct object whole, const struct sequence *text);
struct shape *go_interface_shape(struct object whole, const struct go_interface *interface);
