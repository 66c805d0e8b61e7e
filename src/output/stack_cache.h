/* What one output has made of each backtrace, as most of them recur. Zeroed, it is empty. */
#pragma once

#include "event/stack.h"

struct stack_cache {
	struct hash_map texts;
	size_t size;
};

/* Adds the text that was kept, if there is one. */
bool stack_cache_recall(const struct stack_cache *cache, const struct stack *stack,
			struct buffer *buffer);

/* Keeps the buffer's text from `start` on, if there is room. */
void stack_cache_keep(struct stack_cache *cache, const struct stack *stack,
		      const struct buffer *buffer, size_t start);

void stack_cache_free(struct stack_cache *cache);
