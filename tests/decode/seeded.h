/*
 * Arguments from a seeded generator, for calls that the kernel does not run: see FAIL_CALLS.
 * $SEED and $ROUNDS vary and lengthen a program's run, to look for differences by hand.
 */
#ifndef TESTS_DECODE_SEEDED_H
#define TESTS_DECODE_SEEDED_H

#include "support.h"

#define SEEDED_ROOM 0x4000
#define SEEDED_AREAS 16

static inline unsigned long from_environment(const char *name, unsigned long usual)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : usual;
}

#define FOR_ROUNDS(usual) \
	for (unsigned long rounds = from_environment("ROUNDS", usual); rounds; rounds--)

static inline uint64_t seeded_bits(void)
{
	static uint64_t state;

	state = state ?: from_environment("SEED", 1) * 0x9e3779b97f4a7c15ULL | 1;
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

static inline uint32_t seeded_below(uint32_t limit)
{
	return (seeded_bits() >> 32) % limit;
}

#define ONE_OF(...) \
	((const uint64_t[]){ __VA_ARGS__ })[seeded_below(ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))]

/* Mostly what has a name, or is a small count. */
static inline uint64_t seeded_number(void)
{
	switch (seeded_below(10)) {
	case 0:
	case 1:
		return 0;
	case 2:
	case 3:
	case 4:
		return seeded_below(5);
	case 5:
		return seeded_below(40);
	case 6:
		return seeded_below(300);
	case 7:
		return 1ULL << seeded_below(34);
	case 8:
		return -(uint64_t)(1 + seeded_below(2));
	default:
		return seeded_bits();
	}
}

/* Returns bytes that end at an unmapped page. They stay readable, but are soon used again. */
static inline void *seeded_room(size_t size)
{
	static char *ends[SEEDED_AREAS];
	static unsigned int next;

	for (int i = 0; !ends[SEEDED_AREAS - 1]; i++)
		ends[i] = (char *)edge_alloc(SEEDED_ROOM) + SEEDED_ROOM;
	REQUIRE(size <= SEEDED_ROOM);
	return ends[next++ % SEEDED_AREAS] - size;
}

/* Numbers of 16, 32 and 64 bits, text, and pointers to what earlier uses have left. */
static inline void *seeded_fill(void *bytes, size_t size)
{
	char *any = seeded_room(8 * (size_t)seeded_below(80));

	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = seeded_number(), kind = seeded_below(12);

		if (kind < 6)
			word = (uint32_t)word | seeded_number() << 32;
		else if (kind == 6)
			word = (uint16_t)word | seeded_number() << 16 | seeded_number() << 48;
		else if (kind == 7)
			memcpy(&word, "some\ttxt", sizeof(word));
		else if (kind < 10)
			word = (uintptr_t)any;
		memcpy((char *)bytes + done, &word,
		       size - done < sizeof(word) ? size - done : sizeof(word));
	}
	return bytes;
}

static inline void *seeded_struct(size_t size)
{
	return seeded_fill(seeded_room(size), size);
}

/* Usually the same; else NULL, a bad pointer, or a struct of which only the start is readable. */
static inline void *seeded_pointer(size_t size)
{
	switch (seeded_below(12)) {
	case 0:
		return NULL;
	case 1:
		return UNREADABLE;
	case 2:
		return seeded_struct(seeded_below(size + 1));
	default:
		return seeded_struct(size);
	}
}

/* For an argument of any kind. */
static inline unsigned long seeded_argument(void)
{
	return seeded_below(2) ? seeded_number() : (uintptr_t)seeded_pointer(512);
}

#endif
