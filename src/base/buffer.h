/* A growing run of bytes, with the number formats that output needs at speed. */
#pragma once

#include <stdint.h>
#include <string.h>

struct buffer {
	char *bytes;
	size_t size;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_free(struct buffer *buffer);

/* Returns room for `more` bytes at the end. The caller adds what it used to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (__builtin_expect(buffer->capacity - buffer->size <= more, 0))
		buffer_grow(buffer, more);
	return buffer->bytes + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	memcpy(buffer_reserve(buffer, size), bytes, size);
	buffer->size += size;
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
	*buffer_reserve(buffer, 1) = c;
	buffer->size++;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_reserve(buffer, count), c, count);
	buffer->size += count;
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);

/* Decimal, filled on the left to `width`. */
void buffer_add_padded(struct buffer *buffer, uint64_t value, unsigned int width, char filler);

/* Digits only, at least `width` of them. */
void buffer_add_hex(struct buffer *buffer, uint64_t value, unsigned int width);

void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The contents with a NUL after them, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
