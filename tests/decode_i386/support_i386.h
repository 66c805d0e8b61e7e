/* For the 32-bit decoding tests: calls that the kernel does not run, and 64-bit arguments. */
#ifndef TESTS_DECODE_I386_SUPPORT_H
#define TESTS_DECODE_I386_SUPPORT_H

#include <stdbool.h>

#include "../decode/file_support.h"

#define CALL_NUMBER_LIMIT 512

/* Every filter stays in force, so each call gets only one. */
static inline long faked_number(long number)
{
	static bool is_faked[CALL_NUMBER_LIMIT];

	REQUIRE(number < CALL_NUMBER_LIMIT);
	if (!is_faked[number])
		FAKE_CALLS(number);
	is_faked[number] = true;
	return number;
}

/* As CALL, but this and all later calls of the same number only pretend to succeed. */
#define FAKED(number, ...) CALL(faked_number(number), ##__VA_ARGS__)

/* The two registers of a 64-bit argument. Both halves have their sign bit set. */
#define WIDE_LOW 0xdeadbeef
#define WIDE_HIGH 0xfacefeed

/* A long that is negative if it is signed. */
#define BOGUS 0xbadc0ded

/* LONGS(1, pointer): 32-bit words that end at an unmapped page. */
#define LONGS(...) \
	edge_copy((const unsigned long[]){ __VA_ARGS__ }, sizeof((unsigned long[]){ __VA_ARGS__ }))
#define WORD(pointer) ((unsigned long)(pointer))

#define TIME32 LONGS(BOGUS, 0xdeadbeef)
#define TIME64 LONGS(WIDE_LOW, WIDE_HIGH, 123456789, 0)
#define TIMER32 LONGS(1, 2, BOGUS, 0xdeadbeef)
#define TIMER64 LONGS(1, 2, 3, 0, WIDE_LOW, WIDE_HIGH, 4, 0)

#endif
