/* Names an address in a binary from its symbols and debug information. */
#pragma once

#include "stack/frames.h"

#define INLINE_DEPTH_LIMIT 64

/* Returns how many ids it has given, innermost first. The first gets `via`, which may be NULL. */
u32 define_site_frames(struct frames *frames, const struct code_site *site, struct object *object,
		       struct frame_definition fixed, const char *via, u32 *ids);
