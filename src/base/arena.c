#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define BLOCK_UNITS 512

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
		size_t capacity = MAX(units, BLOCK_UNITS);

		block = allocate(1, sizeof(*block) + capacity * sizeof(max_align_t));
		block->capacity = capacity;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	block->used += units;
	return &block->units[block->used - units];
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

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
}
