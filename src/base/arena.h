/* Many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct arena {
	struct arena_block *blocks;
};

/* The memory is zeroed. */
void *arena_allocate(struct arena *arena, size_t count, size_t size)
	__attribute__((returns_nonnull));

/* With a NUL after the bytes. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
	__attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

/* Frees what was allocated, and keeps some of the memory for what comes next. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Returns the array, or a copy of it, with room for one more element. */
void *arena_extend(struct arena *arena, void *array, size_t count, size_t size)
	__attribute__((returns_nonnull));

#define ARENA_APPEND(arena, array, count, ...)                                 \
	do {                                                                   \
		(array) = arena_extend(arena, array, count, sizeof(*(array))); \
		(array)[(count)++] = (__VA_ARGS__);                            \
	} while (0)
