#include "symbol/code/code_index.h"

#define LONGEST_INSTRUCTION 15

uint64_t code_before(const struct code_index *index, uint64_t address)
{
	for (uint64_t length = 1; length <= LONGEST_INSTRUCTION; length++) {
		if (code_marks(index, address - length) & CODE_INSTRUCTION)
			return address - length;
	}
	return 0;
}

uint64_t code_jump_to(const struct code_index *index, uint64_t address, size_t number)
{
	uint64_t target = address - index->range.start;
	size_t low = 0;

	if (!(code_marks(index, address) & CODE_JUMPED_TO))
		return 0;
	for (size_t high = index->jump_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (index->jumps[middle].target < target)
			low = middle + 1;
		else
			high = middle;
	}
	low += number;
	return low < index->jump_count && index->jumps[low].target == target
		       ? index->range.start + index->jumps[low].source
		       : 0;
}

uint64_t code_next_case(const struct code_index *index, uint64_t jump, size_t *position)
{
	while (code_marks(index, jump) & CODE_HAS_CASES && *position < index->jump_count) {
		const struct code_jump *next = &index->jumps[(*position)++];

		if (next->source == jump - index->range.start)
			return index->range.start + next->target;
	}
	return 0;
}
