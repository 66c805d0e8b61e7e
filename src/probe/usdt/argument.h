/* What a user asks of a USDT probe: [NAME=]argN[:TYPE], or +OFFSET(argN) for what it points to. */
#pragma once

#include "probe/syntax/cast.h"

#define USDT_DEREFERENCE_LIMIT 8

struct usdt_path {
	size_t index;			     /* from 0 */
	u64 offsets[USDT_DEREFERENCE_LIMIT]; /* innermost first */
	size_t offset_count;
};

struct usdt_argument {
	char name[64];
	struct usdt_path path;
	const struct spec_argument *given; /* or NULL */
	bool has_cast;
	struct cast cast;

	/* Of a buffer: one or the other. */
	bool has_fixed_length;
	u64 fixed_length;
	struct usdt_path length;
};

struct usdt_arguments {
	struct usdt_argument *items; /* the caller frees them */
	size_t count;
};

/* With none given, and for $params or $vars, these are all of the `available` ones. */
bool usdt_arguments_of(struct usdt_arguments *arguments, const struct spec *spec, size_t available,
		       struct error *error);
