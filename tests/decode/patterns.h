/* Contents for structs, for calls whose every member should be seen in several states. */
#ifndef TESTS_DECODE_PATTERNS_H
#define TESTS_DECODE_PATTERNS_H

#include "support.h"

enum pattern {
	PATTERN_ZEROS,
	PATTERN_ONES,
	PATTERN_OFFSETS,  /* each 32 bits hold their own offset, plus 256 */
	PATTERN_POINTERS, /* each 64 bits point to readable bytes */
	PATTERN_COUNT
};

static inline void *fill(void *bytes, size_t size, enum pattern pattern)
{
	static uint64_t pointee[1];

	if (!pointee[0])
		pointee[0] = (uintptr_t)edge_copy("some\0bytes, and no more of them", 32);
	for (size_t i = 0; i < size; i++) {
		uint32_t offset = 256 + i / 4 * 4;
		uint8_t choices[] = { 0, 0xff, offset >> i % 4 * 8, pointee[0] >> i % 8 * 8 };

		((uint8_t *)bytes)[i] = choices[pattern];
	}
	return bytes;
}

/* Returns bytes that end at an unmapped page, and are valid until the next use. */
static inline void *patterned(size_t size, enum pattern pattern)
{
	enum {
		ROOM = 8192
	};
	static char *end;

	if (!end)
		end = (char *)edge_alloc(ROOM) + ROOM;
	return fill(end - size, size, pattern);
}

#endif
