/* Looks things up among the pieces of a record. A piece that passes the record's end is ignored. */
#pragma once

#include "abi/record.h"
#include "event/writer.h"

struct pieces {
	const u8 *start;
	const u8 *end;
	const u8 *last_found; /* decoders ask in the order of capture, so searches start here */
	u64 steps;
};

/* Bytes from an address on, and why there are no more of them. It fits two registers. */
struct byte_range {
	const u8 *bytes;
	u32 size;
	enum absence rest;
};

static inline struct pieces pieces_of(const struct record *record, size_t fixed_size)
{
	const u8 *start = (const u8 *)record + fixed_size;

	return (struct pieces){ start, (const u8 *)record + record->size, start };
}

/* Returns the piece after `previous`, or the first if that is NULL; NULL at the end. */
const struct piece *pieces_next(const struct pieces *pieces, const struct piece *previous);

const struct piece *pieces_find(struct pieces *pieces, enum piece_kind kind, u64 key);
const struct piece *pieces_first_of_kind(const struct pieces *pieces, enum piece_kind kind);

/* As much of the `wanted` bytes at `address` as there is. */
struct byte_range pieces_memory(struct pieces *pieces, u64 address, size_t wanted);

/* The same, but a NUL ends the range and counts as its last byte. */
struct byte_range pieces_string(struct pieces *pieces, u64 address, size_t wanted);
