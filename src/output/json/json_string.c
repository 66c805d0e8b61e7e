#include "output/json/json_string.h"

#include "base/utf8.h"
#include "output/escape.h"

#define LONGEST_SPELLING 6
#define REPLACEMENT "\\ufffd"

/* Of each character below 0xa0, in a fixed size so that copying it is a single store. */
static struct spelling {
	char text[LONGEST_SPELLING + 1];
	uint8_t size;
} spellings[0xa0];

static void __attribute__((constructor)) spell_characters(void)
{
	static const char digits[] = "0123456789abcdef";

	for (int code = 0; code < 0xa0; code++) {
		struct spelling *spelling = &spellings[code];

		if (code == '\n' || code == '\t' || code == '"' || code == '\\')
			*spelling = (struct spelling){ { '\\', (char)(code == '\n'   ? 'n'
								      : code == '\t' ? 't'
										     : code) },
						       2 };
		else if (code < ' ' || code >= 0x7f)
			*spelling = (struct spelling){
				{ '\\', 'u', '0', '0', digits[code >> 4], digits[code & 15] }, 6
			};
		else
			*spelling = (struct spelling){ { (char)code }, 1 };
	}
}

static inline char *put_spelling(char *to, uint8_t code)
{
	memcpy(to, &spellings[code], sizeof(struct spelling));
	return to + spellings[code].size;
}

/* From the first byte beyond ASCII on. */
static __attribute__((noinline)) char *put_any(char *to, const uint8_t *next, const uint8_t *end,
					       bool *exact)
{
	for (size_t length; next < end; next += length ?: 1) {
		length = *next < 0x80 ? 1 : utf8_sequence_length(next, end - next);
		if (!length)
			to = mempcpy(to, REPLACEMENT, LONGEST_SPELLING);
		else if (length == 1 || (*next == 0xc2 && next[1] < 0xa0))
			to = put_spelling(to, next[length - 1]);
		else
			to = mempcpy(to, next, length);
		*exact &= length > 0;
	}
	return to;
}

bool add_json_string(struct buffer *buffer, const void *bytes, size_t size)
{
	char *to = buffer_reserve(buffer, LONGEST_SPELLING * size + sizeof(struct spelling));
	size_t plain = size >= sizeof(uint64_t) ? copy_plain_words(to + 1, bytes, size) : 0;
	const uint8_t *next = (const uint8_t *)bytes + plain, *end = (const uint8_t *)bytes + size;
	bool exact = true;

	*to = '"';
	for (to += 1 + plain; next < end && *next < 0x80; next++)
		to = put_spelling(to, *next);
	if (next < end)
		to = put_any(to, next, end, &exact);
	*to++ = '"';
	buffer->size = to - buffer->bytes;
	return exact;
}
