#include "event/pieces.h"

#include <string.h>

/* Enough to go round 4,096 times. With no limit, time would grow by the square of the size. */
#define STEPS_PER_BYTE 256

static inline const struct piece *piece_at(const struct pieces *pieces, const u8 *place)
{
	const struct piece *piece = (const struct piece *)place;

	if (pieces->end - place < (ptrdiff_t)sizeof(*piece) ||
	    piece->size > pieces->end - place - sizeof(*piece))
		return NULL;
	return piece;
}

const struct piece *pieces_next(const struct pieces *pieces, const struct piece *previous)
{
	if (!previous)
		return piece_at(pieces, pieces->start);
	return piece_at(pieces, (const u8 *)piece_bytes(previous) + RECORD_ALIGN(previous->size));
}

/* Goes once round, from the last piece found. */
static const struct piece *next_in_search(struct pieces *pieces, const struct piece *previous)
{
	if (++pieces->steps / STEPS_PER_BYTE > (u64)(pieces->end - pieces->start))
		return NULL;

	const struct piece *piece = pieces_next(pieces, previous) ?: pieces_next(pieces, NULL);

	return (const u8 *)piece == pieces->last_found ? NULL : piece;
}

const struct piece *pieces_find(struct pieces *pieces, enum piece_kind kind, u64 key)
{
	for (const struct piece *piece = piece_at(pieces, pieces->last_found); piece;
	     piece = next_in_search(pieces, piece)) {
		if (piece->kind == kind && piece->key == key) {
			pieces->last_found = (const u8 *)piece;
			return piece;
		}
	}
	return NULL;
}

const struct piece *pieces_first_of_kind(const struct pieces *pieces, enum piece_kind kind)
{
	const struct piece *piece = pieces_next(pieces, NULL);

	while (piece && piece->kind != kind)
		piece = pieces_next(pieces, piece);
	return piece;
}

static struct byte_range search(struct pieces *pieces, u64 address, size_t wanted, bool string)
{
	struct byte_range best = { (const u8 *)"", 0,
				   wanted ? ABSENT_UNCAPTURED : ABSENT_BY_CHOICE };
	const struct piece *found = NULL;

	for (const struct piece *piece = piece_at(pieces, pieces->last_found);
	     piece && best.rest != ABSENT_BY_CHOICE; piece = next_in_search(pieces, piece)) {
		u64 offset = address - piece->key;

		if (piece->kind != PIECE_MEMORY || offset > piece->size)
			continue;

		struct byte_range range = { (const u8 *)piece_bytes(piece) + offset,
					    piece->size - offset,
					    piece->hit_unreadable ? ABSENT_UNREADABLE
								  : ABSENT_UNCAPTURED };

		if (range.size >= wanted)
			range = (struct byte_range){ range.bytes, wanted, ABSENT_BY_CHOICE };

		const u8 *nul = string ? memchr(range.bytes, 0, range.size) : NULL;

		if (nul)
			range = (struct byte_range){ range.bytes, nul + 1 - range.bytes,
						     ABSENT_BY_CHOICE };
		if (range.size > best.size ||
		    (range.size == best.size && range.rest != ABSENT_UNCAPTURED)) {
			best = range;
			found = piece;
		}
	}
	if (found)
		pieces->last_found = (const u8 *)found;
	return best;
}

struct byte_range pieces_memory(struct pieces *pieces, u64 address, size_t wanted)
{
	const struct piece *piece = piece_at(pieces, pieces->last_found);

	if (piece && piece->key == address && piece->kind == PIECE_MEMORY && wanted &&
	    piece->size >= wanted)
		return (struct byte_range){ piece_bytes(piece), wanted, ABSENT_BY_CHOICE };
	return search(pieces, address, wanted, false);
}

struct byte_range pieces_string(struct pieces *pieces, u64 address, size_t wanted)
{
	return search(pieces, address, wanted, true);
}
