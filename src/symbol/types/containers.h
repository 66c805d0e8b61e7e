/*
 * Sees through the standard containers of C++, Rust and Go, by the members that their debug
 * information names. A layout that is not known is left a plain struct.
 */
#pragma once

#include "symbol/types/members.h"

/* Elements one after the other, whose count is known when a probe fires. */
struct sequence {
	struct data_type *element; /* it has a size */
	struct location start;
	const struct term *count; /* cannot be read if the container is not sound */
	bool is_text;
	bool is_bits; /* a std::vector<bool> */
};

/* A string, a vector or a slice. What this returns depends on the type alone. */
bool object_sequence(struct object whole, struct sequence *sequence);

/* Does not look at the count. */
struct object sequence_element(const struct sequence *sequence, const struct term *index);

/* The same, but unreadable past the end. */
struct object sequence_checked_element(const struct sequence *sequence, const struct term *index);

/* A std::optional's value, which is there if `*is_set` is not 0. */
bool object_optional(struct object whole, struct object *value, const struct term **is_set);

/* The array in a std::array. */
bool object_inner_array(struct object whole, struct object *array);

/* What `*` makes of a smart pointer, an optional or a container. */
bool object_content(struct object whole, struct object *content);

/* Rust's references and boxes, which debug information calls pointers. */
bool is_rust_reference(const struct data_type *type);

/* One of those above, or a Rust enum: a struct whose bytes are not what it holds. */
bool is_container(struct data_type *type);

/* A container, or a pointer or a reference to one. */
bool leads_to_container(struct data_type *type);

/* Unreadable unless the condition holds. */
const struct term *term_checked(struct arena *arena, const struct term *condition,
				const struct term *term);
