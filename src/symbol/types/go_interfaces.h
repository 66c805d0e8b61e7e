/* What a Go interface holds: the name of its dynamic type, and the message of the common errors. */
#pragma once

#include "symbol/types/containers.h"

/* A text that is put together when a probe fires. It has a literal, a run of memory, or parts. */
struct phrase {
	const char *literal; /* at most 8 bytes */
	const struct term *address;
	const struct term *length;

	struct phrase *parts;
	size_t count;

	/* If this is set, only the first part whose `condition` holds is used. They need this term.
	 */
	const struct term *subject;
	const struct term *condition;
};

struct go_interface {
	const struct term *type; /* the address of its descriptor; 0 if the interface is nil */
	struct phrase type_name;

	/* For an error. */
	bool is_error;
	const struct term *has_message;
	struct phrase message;
};

/* What this returns, and `is_error`, depend on the type alone. */
bool object_go_interface(struct object whole, struct go_interface *interface);
