#include "base/utf8.h"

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

size_t utf8_valid_length(const void *bytes, size_t size)
{
	const uint8_t *start = bytes;
	size_t done = 0;

	for (size_t length = 1; length && done < size; done += length)
		length = start[done] < 0x80 ? 1 : utf8_sequence_length(start + done, size - done);
	return done;
}
