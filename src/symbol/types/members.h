/* Finds the members of structs, and the variants of Rust's enums. */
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

/*
 * The same inside named members too. A name with a '<' is the start of a base class's; without a
 * name it finds the first pointer to data.
 */
bool object_search(struct object whole, const char *name, struct object *member);

typedef void member_visitor(void *context, const char *name);
void visit_member_names(struct data_type *type, member_visitor *visit, void *context);

/* What a pointer or a reference points to. */
struct object object_target(struct object pointer);

/* An integer, enum or pointer, extended to 64 bits. */
const struct term *object_number(struct object object);

/* The same object while the condition holds. Else it takes `otherwise`, which must fail, or be
 * NULL. */
struct object object_if(struct object object, const struct term *condition,
			const struct term *otherwise);

/* A Rust enum is the variant that its discriminant has the number of, or else the default one. */
const struct term *object_discriminant(struct object whole);
const struct term *is_numbered_variant(const struct data_type *type, size_t index,
				       const struct term *discriminant);
size_t default_variant(const struct data_type *type); /* the count of variants if there is none */

/* The struct of what a variant holds, whether or not it is the current one. */
struct object object_variant(struct object whole, size_t index);
