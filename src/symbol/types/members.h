/* Finds the members of structs, and sees through the standard libraries' commonest classes. */
#pragma once

#include "symbol/types/data_type.h"
#include "symbol/values/location.h"

/* A typed thing in the traced program. */
struct object {
	struct data_type *type;
	struct location location;
};

/* Also those of anonymous members and base classes. A bit field becomes a whole value. A variant
 * that is not the current one is optimised out. */
bool object_member(struct object whole, const char *name, struct object *member);

typedef void member_visitor(void *context, const char *name);
void visit_member_names(struct data_type *type, member_visitor *visit, void *context);

/* Takes a Rust enum, and returns a plain one that says which variant it is. */
struct object object_variant(struct object whole);

/* What a pointer or a reference points to. */
struct object object_target(struct object pointer);

/* An integer, enum or pointer, extended to 64 bits. */
const struct term *object_number(struct object object);

/* The pointer inside a smart pointer, a vector or a slice, or the array inside a std::array. */
bool object_unwrap(struct object wrapper, struct object *inner);

/* A string with a length: std::string, std::string_view, Rust's &str and String, and Go's. */
struct counted_text {
	uint64_t pointer_offset;
	uint64_t length_offset;
};

bool is_counted_text(struct data_type *type, struct counted_text *text);
