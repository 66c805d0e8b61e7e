/* Mutations that keep a binary input's framing, which libFuzzer's own would nearly always break. */
#include <stdlib.h>
#include <sys/param.h>

#include "../unit/check.h"
#include "abi/record.h"
#include "fuzz.h"

/* The ends of ranges are where sums overflow. */
static void put_extreme(u8 *bytes, size_t size)
{
	size_t width = 1U << random_below(4);
	u64 value = (random_below(2) ? 1ULL << (8 * width - 1) : 0) + random_below(5) - 2;

	if (width <= size)
		memcpy(bytes + width * random_below(size / width), &value, width);
}

/* Changes a few bytes and moves none, so that sizes and offsets still hold. */
static void mutate_in_place(u8 *bytes, size_t size, unsigned int seed)
{
	random_state = seed;
	if (!size)
		return;

	size_t start = random_below(size) & ~7UL, wanted = 8U << random_below(5);
	size_t length = MIN(size - start, wanted);

	if (random_below(4))
		LLVMFuzzerMutate(bytes + start, length, length);
	else
		put_extreme(bytes + start, length);
}

size_t mutate_file(u8 *bytes, size_t size, size_t room, unsigned int seed)
{
	if (!size || seed % 16 == 0)
		return LLVMFuzzerMutate(bytes, size, room);
	if (seed % 16 == 1)
		bytes[size - 1] = seed >> 8;
	else
		mutate_in_place(bytes, size - 1, seed);
	return size;
}

/* Returns 0 if no record starts there. */
static u32 size_at(const u8 *bytes, size_t size, size_t place)
{
	u32 found = 0;

	if (size - place >= sizeof(struct record))
		memcpy(&found, bytes + place, sizeof(found));
	return found >= sizeof(struct record) && found <= size - place && found % 8 == 0 ? found
											 : 0;
}

static size_t random_record(const u8 *bytes, size_t size)
{
	size_t chosen = 0, count = 0;

	for (size_t place = 0; size_at(bytes, size, place); place += size_at(bytes, size, place))
		chosen = random_below(++count) ? chosen : place;
	return chosen;
}

/* Gives a record another size. What it gains is what came after it. */
static size_t resize_record(u8 *bytes, size_t size, size_t place, u32 wanted)
{
	u32 old = size_at(bytes, size, place);

	memmove(bytes + place + wanted, bytes + place + old, size - place - old);
	if (wanted)
		memcpy(bytes + place, &wanted, sizeof(wanted));
	return size - old + wanted;
}

static size_t repeat_record(u8 *bytes, size_t size, size_t place)
{
	u32 length = size_at(bytes, size, place);
	u8 *copy = exact_copy(bytes + place, length);
	size_t to = random_below(4) ? random_record(bytes, size) : size;

	memmove(bytes + to + length, bytes + to, size - to);
	memcpy(bytes + to, copy, length);
	free(copy);
	return size + length;
}

size_t mutate_records(u8 *bytes, size_t size, size_t room, unsigned int seed)
{
	random_state = seed;

	size_t place = random_record(bytes, size);
	u32 length = size_at(bytes, size, place), step = 8U << random_below(4);
	u64 choice = random_below(16);

	if (!length)
		return LLVMFuzzerMutate(bytes, size, room);
	if (choice == 0)
		return resize_record(bytes, size, place, 0);
	if (choice == 1 && length >= sizeof(struct record) + step)
		return resize_record(bytes, size, place, length - step);
	if (choice == 2 && step <= room - size)
		return resize_record(bytes, size, place, length + step);
	if (choice <= 4 && length <= room - size)
		return repeat_record(bytes, size, place);
	mutate_in_place(bytes + place, length, random_bits());
	memcpy(bytes + place, &length, sizeof(length));
	return size;
}
