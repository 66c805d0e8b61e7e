/* Makes the indexes of code_index.h. */
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/size_units.h"
#include "symbol/code/code_index.h"
#include "symbol/code/jump_tables.h"
#include "symbol/elf/binary_state.h"

/* A pass takes some 25 ms for each megabyte. */
#define WHOLE_SIZE_LIMIT (4 * MB)

/* A segment may have constants too. */
static struct code_range section_around(const struct binary *binary, uint64_t address)
{
	struct code_range range = { 0 };
	GElf_Shdr header;

	for (size_t i = 0; i < binary->segment_count; i++) {
		const struct segment *segment = &binary->segments[i];

		if (segment->is_code && address - segment->address < segment->size)
			range = (struct code_range){ segment->address,
						     segment->address + segment->size };
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			return (struct code_range){ MAX(range.start, header.sh_addr),
						    MIN(range.end,
							header.sh_addr + header.sh_size) };
	}
	return range;
}

static int by_target(const void *left, const void *right)
{
	const struct code_jump *a = left, *b = right;

	return a->target != b->target ? (a->target > b->target) - (a->target < b->target)
				      : (a->source > b->source) - (a->source < b->source);
}

static void mark_instructions(const struct binary *binary, struct code_index *index,
			      struct buffer *jumps, struct code *code)
{
	uint64_t start = index->range.start;
	struct instruction next;
	bool may_be_filler = true;
	uint8_t byte;

	for (uint64_t at = start; at < index->range.end; at += next.length) {
		/* A linker may fill with zeros, which would swallow the start of what follows. */
		if ((may_be_filler && !binary->arch->has_link_register &&
		     binary_read(binary, at, &byte, 1) && !byte) ||
		    !instruction_at(binary, at, &next)) {
			next.length = 1;
			continue;
		}
		may_be_filler = next.control != CONTROL_NEXT;
		index->marks[at - start] |= CODE_INSTRUCTION;
		APPEND(code->instructions, code->count, next);
		if (next.takes_address)
			next.target = binary->arch->effect_at(binary, at).offset;
		if (!range_holds(index->range, next.target))
			continue;
		if (instruction_jumps(&next))
			buffer_add(jumps, &((struct code_jump){ next.target - start, at - start }),
				   sizeof(struct code_jump));
		else if (next.control == CONTROL_CALL && next.target != at + next.length)
			index->marks[next.target - start] |= CODE_CALLED;
		else if (next.takes_address)
			index->marks[next.target - start] |= CODE_POINTED_TO;
	}
}

static void mark_cases(struct code_index *index, const struct code *code, struct buffer *jumps)
{
	size_t count;
	SCOPED_MEMORY struct table_jump *cases =
		find_table_jumps(&count, index->binary, code, MANY_FUNCTIONS);

	for (size_t i = 0; i < count; i++) {
		struct code_jump jump = { cases[i].to->address - index->range.start,
					  cases[i].from->address - index->range.start };

		index->marks[jump.source] |= CODE_HAS_CASES;
		buffer_add(jumps, &jump, sizeof(jump));
	}
}

static void take_jumps(struct code_index *index, struct code_jump *room, const struct buffer *jumps)
{
	index->jumps = room;
	index->jump_count = jumps->size / sizeof(*room);
	if (jumps->size)
		qsort(memcpy(room, jumps->bytes, jumps->size), index->jump_count, sizeof(*room),
		      by_target);
	for (size_t i = 0; i < index->jump_count; i++)
		index->marks[room[i].target] |= CODE_JUMPED_TO;
}

/* It is one block of memory. */
static struct code_index *index_of(struct binary *binary, struct code_range range)
{
	size_t size = roundup(sizeof(struct code_index) + range.end - range.start,
			      sizeof(struct code_jump));
	struct code_index *index = allocate(1, size);
	SCOPED_BUFFER struct buffer jumps = { 0 };
	struct code code = { 0 };

	index->binary = binary;
	index->range = range;
	mark_instructions(binary, index, &jumps, &code);
	mark_cases(index, &code, &jumps);
	free(code.instructions);
	index = reallocate(index, 1, size + jumps.size);
	take_jumps(index, (struct code_jump *)((char *)index + size), &jumps);
	return index;
}

const struct code_index *code_index_at(struct binary *binary, uint64_t address,
				       enum code_reach reach)
{
	static const uint64_t part_sizes[REACH_COUNT] = { 2 * KB, 16 * KB, 128 * KB };
	struct code_range range = section_around(binary, address);
	uint64_t size = part_sizes[reach];
	uint64_t key = range.start * REACH_COUNT;

	if (!range_holds(range, address))
		return NULL;
	/* A part is indexed with its two neighbours. */
	if (range.end - range.start > WHOLE_SIZE_LIMIT) {
		uint64_t part = address - (address - range.start) % size;

		key = part * REACH_COUNT + reach;
		range = (struct code_range){ part - MIN(size, part - range.start),
					     part + MIN(2 * size, range.end - part) };
	}

	struct code_index *index = hash_map_find(&binary->code_indexes, key);

	if (!index)
		hash_map_put(&binary->code_indexes, key, index = index_of(binary, range));
	return index;
}
