/* Reads untrusted little-endian bytes. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "abi/integers.h"

/* Reading past the end gives zeros, and is remembered. */
struct cursor {
	const u8 *next;
	const u8 *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, (const u8 *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->next;
}

/* NULL if there are not so many. */
static inline const void *cursor_take(struct cursor *cursor, u64 count, size_t size)
{
	const u8 *start = cursor->next;
	u64 total;

	if (__builtin_mul_overflow(count, size, &total) || total > cursor_left(cursor)) {
		cursor->next = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->next += total;
	return start;
}

static inline u64 cursor_number(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, 1, size);
	u64 number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u64));
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u32));
}

/* The next bytes, as a cursor of their own. */
static inline struct cursor cursor_part(struct cursor *cursor, u64 size)
{
	const void *bytes = cursor_take(cursor, size, 1);

	return bytes ? cursor_over(bytes, size) : cursor_over("", 0);
}

/* Up to and with a NUL. */
static inline const char *cursor_text(struct cursor *cursor)
{
	return cursor_take(cursor, strnlen((const char *)cursor->next, cursor_left(cursor)) + 1, 1)
		       ?: "";
}

/* An unsigned LEB128 number. One of more than ten bytes counts as an overrun. */
static inline u64 cursor_leb128(struct cursor *cursor)
{
	u64 number = 0;

	for (int shift = 0; cursor->next < cursor->end && shift < 64; shift += 7) {
		u8 byte = *cursor->next++;

		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	cursor->overrun = true;
	return 0;
}
