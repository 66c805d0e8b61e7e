/* Builds the values that a script is given. They last until their arena is reset. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "script/engine.h"

static inline struct script_value signed_value(int64_t number)
{
	return (struct script_value){ SCRIPT_SIGNED, .number = number };
}

static inline struct script_value unsigned_value(uint64_t number)
{
	return (struct script_value){ SCRIPT_UNSIGNED, .number = number };
}

/* These two do not copy. */
static inline struct script_value bytes_value(enum script_kind kind, const void *bytes, size_t size)
{
	return (struct script_value){ kind, size, .bytes = size ? bytes : "" };
}

static inline struct script_value text_value(const char *text)
{
	return text ? bytes_value(SCRIPT_TEXT, text, strlen(text))
		    : (struct script_value){ SCRIPT_NULL };
}

struct script_value copied_text(struct arena *arena, const char *text, size_t size);

/* A list or a map that is being filled. */
struct collection {
	struct script_value value;
	struct arena *arena;
	struct script_value *last;
};

static inline struct collection collection_of(enum script_kind kind, struct arena *arena)
{
	return (struct collection){ { kind }, arena };
}

/* `key` is NULL in a list, and is not copied. */
void collect(struct collection *collection, const char *key, struct script_value member);
