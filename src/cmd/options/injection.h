/* Reads the expressions of -e inject= and -e fault=. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "capture/injection.h"

/*
 * Returns the injection, which takes the place of any earlier one for the same calls.
 * `qualifier` is "inject" or "fault".
 */
const struct injection *add_injection(struct injections *injections, const char *qualifier,
				      const char *text, struct arena *arena, struct error *error);
