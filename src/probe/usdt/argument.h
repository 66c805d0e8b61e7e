/* What a user asks of a USDT probe: [NAME=]argN[:TYPE], or +OFFSET(argN) for what it points to. */
#pragma once

#include "probe/syntax/cast.h"

#define USDT_DEREFERENCE_LIMIT 8

struct usdt_argument {
	char name[64];
	size_t index;			     /* from 0 */
	u64 offsets[USDT_DEREFERENCE_LIMIT]; /* innermost first */
	size_t offset_count;
	bool has_cast;
	struct cast cast;
};

struct usdt_arguments {
	struct usdt_argument *items; /* the caller frees them */
	size_t count;
};

/* With none given, and for $params or $vars, these are all of the `available` ones. */
bool usdt_arguments_of(struct usdt_arguments *arguments, const struct spec *spec, size_t available,
		       struct error *error);
