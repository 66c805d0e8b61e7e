/* Bytes from a traced program, made safe for a terminal as strace does it. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum escape_style {
	ESCAPE_OCTAL,
	ESCAPE_HEX_CHARACTERS, /* \xNN where octal would be */
	ESCAPE_HEX_IF_BINARY,  /* the whole string, if any byte is not text */
	ESCAPE_HEX,
};

/* `also` lists printable characters to escape too; it may be NULL. */
void add_escaped(struct buffer *buffer, const void *bytes, size_t size, enum escape_style style,
		 const char *also);

/* The size of the character beyond ASCII that starts here, or 0 unless that is fit to be shown. */
size_t printable_letter_size(const uint8_t *bytes, size_t size);

/* Whether eight bytes stand for themselves, here and in JSON. A carry between them can only refuse
 * too much. */
static inline bool is_plain_word(uint64_t word)
{
	const uint64_t ones = ~0ULL / 255;
	uint64_t high_bits = word | (word + ones) | (word - ones * ' ') |
			     ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);

	return !(high_bits & ones * 0x80);
}

/* Returns how many bytes it copied. */
static inline size_t copy_plain_words(char *next, const uint8_t *source, size_t size)
{
	size_t done = 0;

	for (uint64_t word; size - done >= sizeof(word); done += sizeof(word)) {
		memcpy(&word, source + done, sizeof(word));
		if (!is_plain_word(word))
			break;
		memcpy(next + done, &word, sizeof(word));
	}
	return done;
}
