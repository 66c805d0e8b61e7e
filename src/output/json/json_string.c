#include "output/json/json_string.h"

#include "base/utf8.h"

static void add_control(struct buffer *buffer, uint8_t code)
{
	if (code == '\n') {
		buffer_add_text(buffer, "\\n");
	} else if (code == '\t') {
		buffer_add_text(buffer, "\\t");
	} else {
		buffer_add_text(buffer, "\\u");
		buffer_add_hex(buffer, code, 4);
	}
}

bool add_json_string(struct buffer *buffer, const void *bytes, size_t size)
{
	const uint8_t *next = bytes, *end = next + size;
	bool exact = true;
	char *plain = buffer_reserve(buffer, size + 2);

	*plain++ = '"';
	while (next < end && (uint8_t)(*next - ' ') < 0x7f - ' ' && *next != '"' && *next != '\\')
		*plain++ = (char)*next++;
	buffer->size = plain - buffer->bytes;
	while (next < end) {
		size_t length = *next < 0x80 ? 1 : utf8_sequence_length(next, end - next);

		if (!length) {
			buffer_add_text(buffer, "\\ufffd");
			exact = false;
			length = 1;
		} else if (*next < ' ' || *next == 0x7f || (*next == 0xc2 && next[1] < 0xa0)) {
			add_control(buffer, next[length - 1]);
		} else if (length > 1) {
			buffer_add(buffer, next, length);
		} else {
			if (*next == '"' || *next == '\\')
				buffer_add_char(buffer, '\\');
			buffer_add_char(buffer, (char)*next);
		}
		next += length;
	}
	buffer_add_char(buffer, '"');
	return exact;
}
