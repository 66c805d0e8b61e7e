/* Builds the values that a script is given. They last until the pool is emptied. */
#pragma once

#include <string.h>

#include "script/engine.h"

/* Zeroed, it is empty. */
struct value_pool {
	struct pool_block *first;
	struct pool_block *current;
	size_t used;
};

void pool_empty(struct value_pool *pool);
void pool_free(struct value_pool *pool);
void *pool_take(struct value_pool *pool, size_t size);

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

struct script_value copied_text(struct value_pool *pool, const char *text, size_t size);

/* A list or a map that is being filled. */
struct collection {
	struct script_value value;
	struct value_pool *pool;
	struct script_value *last;
};

static inline struct collection collection_of(enum script_kind kind, struct value_pool *pool)
{
	return (struct collection){ { kind }, pool };
}

/* `key` is NULL in a list, and is not copied. */
void collect(struct collection *collection, const char *key, struct script_value member);

/* Takes JSON that spoor has written, without white space. Changes the text, and points into it. */
struct script_value value_of_json(struct value_pool *pool, char *text);
