/* Gives equal objects, frames and stacks one id, and defines each once. Zeroed, it is empty. */
#pragma once

#include "base/arena.h"
#include "base/hash_map.h"
#include "event/definitions.h"

struct interning {
	struct hash_map by_hash;
	struct arena arena;
	u32 last_id[DEFINITION_KIND_COUNT];
};

/* Returns the id, never 0. If it is new, its definition is appended to `batch`. */
u32 intern(struct interning *interning, enum definition_kind kind, const void *bytes, size_t size,
	   struct buffer *batch);
void interning_free(struct interning *interning);
