#include "symbol/code/jump_tables.h"

#define TRAIL_LENGTH 16
#define BASE_REACH 4096 /* in instructions */
#define CASE_LIMIT 4096

/* Returns how many it has found of the jump and the instructions that ran before it. */
static size_t find_trail(const struct binary *binary, const struct code_index *index, uint64_t jump,
			 uint64_t *trail)
{
	struct instruction before;
	size_t count = 0;

	for (uint64_t at = jump; at && count < TRAIL_LENGTH;) {
		bool runs_on = instruction_at(binary, code_before(index, at), &before) &&
			       before.control < CONTROL_JUMP;

		trail[count++] = at;
		at = runs_on && (before.control == CONTROL_NEXT || before.control == CONTROL_BRANCH)
			     ? before.address
			     : code_jump_to(index, at, 0) ?: runs_on ? before.address : 0;
	}
	return count;
}

/* Before a loop, the address may be put into its register much earlier. */
static bool add_base(const struct binary *binary, const struct code_index *index,
		     struct jump_table *table)
{
	uint64_t at = table->loaded_at;

	for (int i = 0; i < BASE_REACH && table->base != NO_REGISTER; i++) {
		if (code_marks(index, at) & CODE_CALLED || !(at = code_before(index, at)))
			return false;

		struct effect effect = binary_arch(binary)->effect_at(binary, at);

		if (effect.target != table->base ||
		    (effect.kind != EFFECT_BASE && effect.kind != EFFECT_ADDRESS) ||
		    (effect.base != PROGRAM_COUNTER && !binary_arch(binary)->has_link_register))
			continue;
		table->address += effect.offset;
		table->base = effect.base == PROGRAM_COUNTER ? NO_REGISTER : effect.base;
	}
	return table->base == NO_REGISTER;
}

static uint64_t case_at(const struct binary *binary, const struct jump_table *table, size_t index)
{
	unsigned int unused = 64 - 8 * table->entry_size;
	uint64_t entry = 0;

	if (!binary_read(binary, table->address + index * table->entry_size, &entry,
			 table->entry_size))
		return 0;
	if (table->is_signed)
		entry = (int64_t)(entry << unused) >> unused;
	return (table->counts_from_itself ? table->address : table->origin) +
	       (entry << table->shift);
}

void add_table_jumps(const struct binary *binary, const struct code_index *index, uint64_t jump,
		     struct buffer *jumps)
{
	uint64_t trail[TRAIL_LENGTH], start = index->range.start;
	size_t count = find_trail(binary, index, jump, trail), size = jumps->size;
	struct jump_table table = { .base = NO_REGISTER };

	if (!binary_arch(binary)->find_jump_table(binary, trail, count, &table) ||
	    table.count > CASE_LIMIT || !add_base(binary, index, &table))
		return;
	for (size_t i = 0; i < table.count; i++) {
		uint64_t target = case_at(binary, &table, i);

		if (code_marks(index, target) & CODE_INSTRUCTION) {
			buffer_add(jumps, &((struct code_jump){ target - start, jump - start }),
				   sizeof(struct code_jump));
		} else if (range_holds(index->range, target)) {
			jumps->size = size;
			return;
		}
	}
}
