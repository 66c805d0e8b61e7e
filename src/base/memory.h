/* Allocation that cannot fail: without memory there is no way to go on, or to say what was lost. */
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The memory is zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *copy_string(const char *text) __attribute__((returns_nonnull, malloc));

/* Returns the array, or a copy of it, with room for one more element. Its room doubles. */
void *extend_array(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds an element to an array from malloc() that is kept as a pointer and a count. */
#define APPEND(array, count, ...)                                               \
	do {                                                                    \
		(array) = extend_array(array, count, sizeof(typeof(*(array)))); \
		(array)[(count)++] = (__VA_ARGS__);                             \
	} while (0)
