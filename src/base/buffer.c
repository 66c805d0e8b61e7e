#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = 2 * (buffer->size + more) + 64;
	buffer->bytes = reallocate(buffer->bytes, buffer->capacity, 1);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void buffer_add_padded(struct buffer *buffer, uint64_t value, unsigned int width, char filler)
{
	unsigned int digits = 1;

	for (uint64_t power = 10; digits < 20 && value >= power; power *= 10)
		digits++;

	size_t size = digits > width ? digits : width;
	char *start = buffer_reserve(buffer, size);
	char *next = start + size;

	do
		*--next = (char)('0' + value % 10);
	while (value /= 10);
	while (next > start)
		*--next = filler;
	buffer->size += size;
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
	if (value < 10)
		buffer_add_char(buffer, (char)('0' + value));
	else
		buffer_add_padded(buffer, value, 0, ' ');
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_add_char(buffer, '-');
	buffer_add_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_add_hex(struct buffer *buffer, uint64_t value, unsigned int width)
{
	unsigned int digits = (67 - __builtin_clzll(value | 1)) / 4;
	size_t size = digits > width ? digits : width;
	char *start = buffer_reserve(buffer, size);

	for (size_t i = size; i-- > 0; value >>= 4)
		start[i] = "0123456789abcdef"[value & 15];
	buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(NULL, 0, format, arguments);

	va_end(arguments);
	if (size <= 0)
		return;
	va_start(arguments, format);
	buffer->size += vsnprintf(buffer_reserve(buffer, size + 1), size + 1, format, arguments);
	va_end(arguments);
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->bytes;
}
