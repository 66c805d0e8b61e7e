#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

/* Each block is twice as large as the last. */
#define FIRST_BLOCK_UNITS 32
#define LARGEST_BLOCK_UNITS 8192

struct arena_block {
	struct arena_block *next;
	size_t used;
	size_t capacity;
	max_align_t units[];
};

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
	size_t units = howmany(count * size, sizeof(max_align_t));
	struct arena_block *block = arena->blocks;

	if (!block || block->capacity - block->used < units) {
		size_t capacity = MAX(units, block ? MIN(2 * block->capacity, LARGEST_BLOCK_UNITS)
						   : FIRST_BLOCK_UNITS);

		block = allocate(1, sizeof(*block) + capacity * sizeof(max_align_t));
		block->capacity = capacity;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	block->used += units;
	return &block->units[block->used - units];
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_allocate(arena, size + 1, 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);

	size_t size = MAX(length, 0) + 1;
	char *text = arena_allocate(arena, size, 1);

	va_start(arguments, format);
	vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return text;
}

void *arena_extend(struct arena *arena, void *array, size_t count, size_t size)
{
	/* An array is full whenever its count is a power of two. */
	if (count & (count - 1))
		return array;

	void *larger = arena_allocate(arena, count ? 2 * count : 1, size);

	return count ? memcpy(larger, array, count * size) : larger;
}

void arena_reset(struct arena *arena)
{
	struct arena_block *kept = arena->blocks;

	if (!kept)
		return;
	arena_free(&(struct arena){ kept->next });
	memset(kept->units, 0, kept->used * sizeof(max_align_t));
	kept->next = NULL;
	kept->used = 0;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
}
