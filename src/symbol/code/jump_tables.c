#include "symbol/code/jump_tables.h"

#include <sys/param.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"

#define TRAIL_LENGTH 16
#define REACH 4096 /* in instructions */
#define CASE_LIMIT 4096
#define USER_LIMIT 4 /* an interpreter's table leads from each of its places to each other */

static const struct instruction *jump_to(const struct code *code, const struct instruction *target)
{
	size_t middle = target - code->instructions;

	for (size_t i = middle - MIN(middle, REACH); i < MIN(middle + REACH, code->count); i++) {
		if (code->instructions[i].target == target->address &&
		    instruction_jumps(&code->instructions[i]))
			return &code->instructions[i];
	}
	return NULL;
}

/* Returns how many it has found of the jump and the instructions that ran before it. */
static size_t find_trail(const struct code *code, const struct instruction *at, uint64_t *trail)
{
	size_t count = 0;

	while (at && count < TRAIL_LENGTH) {
		const struct instruction *before =
			at > code->instructions && at[-1].control < CONTROL_JUMP ? at - 1 : NULL;

		trail[count++] = at->address;
		at = before && (before->control == CONTROL_NEXT || before->control == CONTROL_BRANCH)
			     ? before
			     : jump_to(code, at) ?: before;
	}
	return count;
}

/* Before a loop, the address may be put into its register much earlier. */
static bool add_base(const struct binary *binary, const struct code *code, struct jump_table *table)
{
	const struct instruction *at = code_at(code, table->loaded_at);

	for (int i = 0; i < REACH && table->base != NO_REGISTER && at > code->instructions; i++) {
		struct effect effect = binary_arch(binary)->effect_at(binary, (--at)->address);

		if (effect.target != table->base ||
		    (effect.kind != EFFECT_BASE && effect.kind != EFFECT_ADDRESS) ||
		    (effect.base != PROGRAM_COUNTER && !binary_arch(binary)->has_link_register))
			continue;
		table->address += effect.offset;
		table->base = effect.base == PROGRAM_COUNTER ? NO_REGISTER : effect.base;
	}
	return table->base == NO_REGISTER;
}

static bool find_table(const struct binary *binary, const struct code *code,
		       enum code_extent extent, struct jump_table *table)
{
	uint64_t trail[TRAIL_LENGTH];
	size_t count = find_trail(code, table->jump, trail);

	if (!binary_arch(binary)->find_jump_table(binary, trail, count, table))
		return false;
	/* Narrow entries would pass for cases whatever their values. */
	if (extent == ONE_FUNCTION && !table->shift)
		table->count = 0;
	else if (!table->count || table->count > CASE_LIMIT)
		return false;
	return add_base(binary, code, table);
}

static uint64_t case_at(const struct binary *binary, const struct jump_table *table, uint64_t slot)
{
	unsigned int unused = 64 - 8 * table->entry_size;
	uint64_t entry = 0;

	if (!binary_read(binary, slot, &entry, table->entry_size))
		return 0;
	if (table->is_signed)
		entry = (int64_t)(entry << unused) >> unused;
	return (table->counts_from_itself ? table->address : table->origin) +
	       (entry << table->shift);
}

/* Without a length, a table ends at the next, or at what is no instruction of the function. */
static void add_cases(const struct binary *binary, const struct code *code,
		      const struct jump_table *table, const struct hash_map *starts,
		      struct table_jump **jumps, size_t *count)
{
	struct code_range range = { code->instructions->address,
				    code->instructions[code->count - 1].address };
	struct hash_map seen = { 0 };
	size_t first = *count;

	for (size_t i = 0; i < (table->count ?: CASE_LIMIT); i++) {
		uint64_t slot = table->address + i * table->entry_size;
		uint64_t target = case_at(binary, table, slot);
		const struct instruction *to = code_at(code, target);

		if (!table->count && (!to || (i && hash_map_find(starts, slot))))
			break;
		if (!to && range_holds(range, target)) {
			*count = first;
			break;
		}
		if (to && !hash_map_find(&seen, target)) {
			hash_map_put(&seen, target, &seen);
			APPEND(*jumps, *count, ((struct table_jump){ table->jump, to }));
		}
	}
	hash_map_free(&seen);
}

struct table_jump *find_table_jumps(size_t *count, const struct binary *binary,
				    const struct code *code, enum code_extent extent)
{
	SCOPED_MEMORY struct jump_table *tables = NULL;
	struct table_jump *jumps = NULL;
	struct hash_map starts = { 0 }; /* how many jumps use each table */
	size_t table_count = 0;

	for (size_t i = 0; i < code->count; i++) {
		struct jump_table table = { &code->instructions[i], .base = NO_REGISTER };

		if (table.jump->control != CONTROL_INDIRECT || table.jump->is_tail_call ||
		    !find_table(binary, code, extent, &table))
			continue;
		APPEND(tables, table_count, table);
		++*(size_t *)hash_map_ensure(&starts, table.address, sizeof(size_t));
	}
	*count = 0;
	for (size_t i = 0; i < table_count; i++) {
		const size_t *users = hash_map_find(&starts, tables[i].address);

		if (tables[i].count || *users <= USER_LIMIT)
			add_cases(binary, code, &tables[i], &starts, &jumps, count);
	}
	hash_map_free_with(&starts, free);
	return jumps;
}
