#include "output/escape.h"

#include <stdbool.h>

#define LONGEST_ESCAPE 4

static const char short_escapes[256] = {
	['\t'] = 't', ['\n'] = 'n', ['\v'] = 'v',  ['\f'] = 'f',
	['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
};

static bool is_printable(uint8_t byte)
{
	return byte >= ' ' && byte < 0x7f;
}

static bool is_binary(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!is_printable(bytes[i]) && !short_escapes[bytes[i]])
			return true;
	}
	return false;
}

static char *put_hex(char *next, uint8_t byte)
{
	*next++ = '\\';
	*next++ = 'x';
	*next++ = "0123456789abcdef"[byte >> 4];
	*next++ = "0123456789abcdef"[byte & 15];
	return next;
}

/* As short as it can be, unless a digit follows that would be read as part of it. */
static char *put_octal(char *next, uint8_t byte, bool digit_follows)
{
	*next++ = '\\';
	if (digit_follows || byte >= 0100)
		*next++ = (char)('0' + (byte >> 6));
	if (digit_follows || byte >= 010)
		*next++ = (char)('0' + (byte >> 3 & 7));
	*next++ = (char)('0' + (byte & 7));
	return next;
}

void add_escaped(struct buffer *buffer, const void *bytes, size_t size, enum escape_style style,
		 const char *also)
{
	const uint8_t *source = bytes;
	char *start = buffer_reserve(buffer, LONGEST_ESCAPE * size), *next = start;
	bool all_hex =
		style == ESCAPE_HEX || (style == ESCAPE_HEX_IF_BINARY && is_binary(source, size));

	for (size_t i = 0; i < size; i++) {
		uint8_t byte = source[i];

		if (!all_hex && short_escapes[byte]) {
			*next++ = '\\';
			*next++ = short_escapes[byte];
		} else if (!all_hex && is_printable(byte) && !(also && strchr(also, byte))) {
			*next++ = (char)byte;
		} else if (all_hex || style == ESCAPE_HEX_CHARACTERS) {
			next = put_hex(next, byte);
		} else {
			next = put_octal(next, byte,
					 i + 1 < size && source[i + 1] >= '0' &&
						 source[i + 1] <= '7');
		}
	}
	buffer->size += next - start;
}
