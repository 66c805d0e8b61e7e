/* After any run of changes, the top is the least entry of a plain array. */
#include "base/heap.h"

#include "check.h"

#define PLACES 40
#define ABSENT UINT64_MAX

/* The index of the least key but `other`; the first one among equals. */
static size_t least(const uint64_t *keys, size_t other)
{
	size_t best = !other;

	for (size_t i = 0; i < PLACES; i++) {
		if (i != other && keys[i] < keys[best])
			best = i;
	}
	return best;
}

int main(void)
{
	uint64_t keys[PLACES];
	struct heap heap = { 0 };

	for (size_t i = 0; i < PLACES; i++)
		keys[i] = ABSENT;
	for (int round = 0; round < 100000; round++) {
		size_t place = random_below(PLACES), top = least(keys, PLACES);

		if (keys[place] == ABSENT) {
			keys[place] = random_below(20);
			heap_push(&heap, (struct heap_entry){ keys[place], place, &keys[place] });
			continue;
		}
		CHECK(heap.entries->value == &keys[top]);
		CHECK(heap_second_key(&heap) == keys[least(keys, top)]);
		keys[top] = random_below(2) ? random_below(20) : ABSENT;
		if (keys[top] == ABSENT)
			heap_pop(&heap);
		else
			heap_change_top(&heap, keys[top]);
	}
	free(heap.entries);
	return 0;
}
