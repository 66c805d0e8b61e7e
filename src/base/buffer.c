#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#define SHORT_PADDING 8
#define USUAL_FORMAT_SIZE 128

#define TENS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* clang-format off */
const char digit_pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
			   TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
/* clang-format on */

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

static inline unsigned int digit_count(uint64_t value)
{
	unsigned int digits = 1;

	for (; value >= 10000; value /= 10000)
		digits += 4;
	return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

void buffer_add_padded(struct buffer *buffer, uint64_t value, unsigned int width, char filler)
{
	unsigned int digits = digit_count(value);
	size_t size = digits > width ? digits : width;
	char *start = buffer_reserve(buffer, size + SHORT_PADDING);
	char *next = start + size;

	buffer->size += size;
	memset(start, filler, SHORT_PADDING);
	if (size - digits > SHORT_PADDING)
		memset(start, filler, size - digits);
	for (; value >= 100; value /= 100)
		memcpy(next -= 2, &digit_pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(next - 2, &digit_pairs[value * 2], 2);
	else
		next[-1] = (char)('0' + value);
}

static inline void add_power_of_two_digits(struct buffer *buffer, uint64_t value,
					   unsigned int width, unsigned int bits)
{
	unsigned int digits = (63 + bits - __builtin_clzll(value | 1)) / bits;
	size_t size = digits > width ? digits : width;
	char *start = buffer_reserve(buffer, size);

	buffer->size += size;
	for (size_t i = size; i-- > 0; value >>= bits)
		start[i] = "0123456789abcdef"[value & ((1U << bits) - 1)];
}

void buffer_add_hex(struct buffer *buffer, uint64_t value, unsigned int width)
{
	add_power_of_two_digits(buffer, value, width, 4);
}

void buffer_add_octal(struct buffer *buffer, uint64_t value, unsigned int width)
{
	add_power_of_two_digits(buffer, value, width, 3);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = USUAL_FORMAT_SIZE;;) {
		va_list arguments;

		va_start(arguments, format);
		int size = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);

		va_end(arguments);
		if (size < 0)
			return;
		if ((size_t)size < room) {
			buffer->size += size;
			return;
		}
		room = (size_t)size + 1;
	}
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->bytes;
}
