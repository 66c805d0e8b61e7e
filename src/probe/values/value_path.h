/* The meanings that a cast adds to its value's. */
#pragma once

#include "probe/syntax/cast.h"
#include "probe/values/value_scope.h"

/* Of a buffer. It is an integer. */
bool meaning_of_length(struct value_scope *scope, const struct cast *cast, struct meaning *length,
		       struct error *error);
