#include "output/escape.h"

#include "base/utf8.h"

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

static char *put_escaped(char *next, const uint8_t *source, size_t size, enum escape_style style,
			 const char *also)
{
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
	return next;
}

/* What put_escaped() makes of each byte in the default style, if no digit follows. */
static struct spelling {
	char text[LONGEST_ESCAPE];
	uint8_t size;
	uint8_t is_short_octal;
	uint8_t is_octal_digit;
} __attribute__((aligned(8))) spellings[256];

static void __attribute__((constructor)) spell_bytes(void)
{
	for (int value = 0; value < 256; value++) {
		struct spelling *spelling = &spellings[value];
		uint8_t byte = value;

		spelling->size =
			put_escaped(spelling->text, &byte, 1, ESCAPE_OCTAL, NULL) - spelling->text;
		spelling->is_short_octal = byte < ' ' && !short_escapes[byte];
		spelling->is_octal_digit = byte >= '0' && byte <= '7';
	}
}

/* Binary data would mispredict every other branch on the kind of a byte. */
static char *put_by_table(char *next, const uint8_t *source, size_t size)
{
	size_t plain = copy_plain_words(next, source, size);

	next += plain;
	for (size_t i = plain; i < size; i++) {
		const struct spelling *spelling = &spellings[source[i]];

		if (spelling->is_short_octal &
		    spellings[source[i + (i + 1 < size)]].is_octal_digit) {
			next = put_octal(next, source[i], true);
		} else {
			memcpy(next, spelling->text, LONGEST_ESCAPE);
			next += spelling->size;
		}
	}
	return next;
}

void add_escaped(struct buffer *buffer, const void *bytes, size_t size, enum escape_style style,
		 const char *also)
{
	char *next = buffer_reserve(buffer, LONGEST_ESCAPE * size);

	next = style == ESCAPE_OCTAL && !also ? put_by_table(next, bytes, size)
					      : put_escaped(next, bytes, size, style, also);
	buffer->size = next - buffer->bytes;
}

size_t printable_letter_size(const uint8_t *bytes, size_t size)
{
	size_t length = *bytes < 0x80 ? 0 : utf8_sequence_length(bytes, size);
	bool is_control = length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;
	/* These break lines, or turn text round. */
	bool is_layout = length == 3 && bytes[0] == 0xe2 &&
			 ((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] <= 0xae) ||
			  (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
	/* XML, and so SVG, cannot hold U+FFFE and U+FFFF. */
	bool is_no_character =
		length == 3 && bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe;

	return is_control || is_layout || is_no_character ? 0 : length;
}
