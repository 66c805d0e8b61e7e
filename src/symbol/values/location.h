/* Where the bits of an object are when a probe fires. Bits in no part are optimised out. */
#pragma once

#include "symbol/values/term.h"

#define ALL_BITS (1ULL << 60)

enum part_kind {
	PART_MEMORY,  /* `term` is the address */
	PART_VALUE,   /* `term` is the bits themselves */
	PART_POINTER, /* a pointer that does not exist, to an object that does */
};

struct part {
	enum part_kind kind;
	uint64_t start; /* in the object, in bits */
	uint64_t bits;
	const struct term *term;
	unsigned int skipped; /* bits of the first byte in memory */
	const struct location *pointee;
};

/* The parts are in order. A zeroed location is optimised out. */
struct location {
	struct part *parts;
	size_t count;
};

struct location location_in_memory(struct arena *arena, const struct term *address);
struct location location_of_value(struct arena *arena, const struct term *value);
struct location location_of_halves(struct arena *arena, const struct term *low,
				   const struct term *high);
struct location location_of_bytes(struct arena *arena, const void *bytes, size_t size);
struct location location_pointing_to(struct arena *arena, struct location pointee);

/* Adds `bits` bits of another location, from bit `from` on, as the bits from `start` on. */
void location_add(struct arena *arena, struct location *whole, uint64_t start,
		  struct location source, uint64_t from, uint64_t bits);

/* Adds up to 8 bytes at an offset. Those since the last part are padding, and become zeros. */
void location_append(struct arena *arena, struct location *whole, uint64_t offset,
		     const struct term *value, uint64_t size);

/* What lies so many bits, or bytes, further on. */
struct location location_after(struct arena *arena, struct location location, uint64_t bits);
struct location location_moved(struct arena *arena, struct location location,
			       const struct term *bytes);

/* 1 to 64 bits, zero-extended. */
const struct term *location_read(struct arena *arena, struct location location, uint64_t start,
				 unsigned int bits);

bool location_covers(struct location location, uint64_t bits);

/* Those that hold it or its address, but for the stack pointer. */
register_set location_registers(struct location location);

/* NULL unless all of it is in one run of memory. */
const struct term *location_address(struct location location);

/* Takes the location of a pointer. */
struct location location_follow(struct arena *arena, struct location pointer,
				unsigned int word_size);
