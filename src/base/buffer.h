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

/* Appends `size` bytes for the caller to fill. Filling comes last, as a char may alias `buffer`. */
static inline char *buffer_extend(struct buffer *buffer, size_t size)
{
	char *start = buffer_reserve(buffer, size);

	buffer->size += size;
	return start;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	char *place = buffer_extend(buffer, size);

	/* An empty buffer's bytes are NULL. */
	if (size)
		memcpy(place, bytes, size);
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
	*buffer_extend(buffer, 1) = c;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_extend(buffer, count), c, count);
}

/* "00", "01" and so on to "99", in one string. */
extern const char digit_pairs[];

/* Decimal, filled on the left to `width`. */
void buffer_add_padded(struct buffer *buffer, uint64_t value, unsigned int width, char filler);

static inline void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
	if (value < 10)
		buffer_add_char(buffer, (char)('0' + value));
	else
		buffer_add_padded(buffer, value, 0, ' ');
}

static inline void buffer_add_signed(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_add_char(buffer, '-');
	buffer_add_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Digits only, at least `width` of them. */
void buffer_add_hex(struct buffer *buffer, uint64_t value, unsigned int width);
void buffer_add_octal(struct buffer *buffer, uint64_t value, unsigned int width);

void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The contents with a NUL after them, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
