#include "output/stack_cache.h"

#include <stdlib.h>

#include "base/memory.h"

#define SIZE_LIMIT (64 << 20)
#define ENTRY_OVERHEAD 64

struct kept_text {
	size_t size;
	char bytes[];
};

bool stack_cache_recall(const struct stack_cache *cache, const struct stack *stack,
			struct buffer *buffer)
{
	const struct kept_text *kept = hash_map_find(&cache->texts, stack->id);

	if (kept)
		buffer_add(buffer, kept->bytes, kept->size);
	return kept;
}

void stack_cache_keep(struct stack_cache *cache, const struct stack *stack,
		      const struct buffer *buffer, size_t start)
{
	size_t size = buffer->size - start;

	if (!size || !stack->definition || cache->size >= SIZE_LIMIT)
		return;

	struct kept_text *kept = hash_map_ensure(&cache->texts, stack->id, sizeof(*kept) + size);

	kept->size = size;
	memcpy(kept->bytes, buffer->bytes + start, size);
	cache->size += size + ENTRY_OVERHEAD;
}

void stack_cache_free(struct stack_cache *cache)
{
	hash_map_free_with(&cache->texts, free);
}
