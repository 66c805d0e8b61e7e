#include "output/json/json_string.h"

size_t utf8_sequence_length(const uint8_t *bytes, size_t size)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = __builtin_clz(~((uint32_t)bytes[0] << 24));

	if (length < 2 || length > 4 || length > size)
		return 0;

	uint32_t code = bytes[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code >= least[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? length : 0;
}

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

	buffer_add_char(buffer, '"');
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
