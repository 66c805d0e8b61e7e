#include "symbol/places/jump_tables.h"

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"

#define LOAD_DISTANCE 8	  /* in instructions, before the jump */
#define BASE_DISTANCE 512 /* likewise */
#define ENTRY_LIMIT 4096
#define USER_LIMIT 4 /* an interpreter's table leads from each of its places to each other */

struct table {
	const struct instruction *jump;
	uint64_t address;
	unsigned int entry_size;
};

static uint64_t address_in(struct binary *binary, const struct code *code,
			   const struct instruction *at, unsigned int base)
{
	for (int i = 0; i < BASE_DISTANCE && at-- > code->instructions; i++) {
		struct effect effect = binary_arch(binary)->effect_at(binary, at->address);

		if (effect.kind == EFFECT_ADDRESS && effect.target == base &&
		    effect.base == PROGRAM_COUNTER)
			return effect.offset;
	}
	return 0;
}

static struct table table_of(struct binary *binary, const struct code *code,
			     const struct instruction *jump)
{
	for (const struct instruction *at = jump;
	     jump - at < LOAD_DISTANCE && (at == jump || at->control == CONTROL_NEXT); at--) {
		struct effect load = binary_arch(binary)->effect_at(binary, at->address);

		if (load.kind == EFFECT_LOAD && load.is_indexed &&
		    (load.size == 4 || load.size == 8))
			return (struct table){ jump,
					       load.base == PROGRAM_COUNTER
						       ? (uint64_t)load.offset
						       : address_in(binary, code, at, load.base),
					       load.size };
		if (at == code->instructions)
			break;
	}
	return (struct table){ 0 };
}

static uint64_t entry_at(struct binary *binary, const struct table *table, uint64_t slot)
{
	uint64_t value = 0;

	if (!binary_read(binary, slot, &value, table->entry_size))
		return 0;
	return table->entry_size == binary_arch(binary)->word_size
		       ? value
		       : table->address + (int32_t)value;
}

struct table_jump *find_table_jumps(size_t *count, struct binary *binary, const struct code *code)
{
	SCOPED_MEMORY struct table *tables = NULL;
	SCOPED_MEMORY const struct table **last_source = NULL;
	struct table_jump *jumps = NULL;
	struct hash_map starts = { 0 };
	size_t table_count = 0;

	for (size_t i = 0; i < code->count; i++) {
		const struct instruction *jump = &code->instructions[i];
		struct table table = jump->control == CONTROL_INDIRECT && !jump->is_tail_call
					     ? table_of(binary, code, jump)
					     : (struct table){ 0 };

		if (!table.address)
			continue;
		APPEND(tables, table_count, table);
		++*(size_t *)hash_map_ensure(&starts, table.address, sizeof(size_t));
	}
	last_source = tables ? allocate(code->count, sizeof(const struct table *)) : NULL;
	*count = 0;
	/* Nothing says how long a table is. It ends at the next, or at what is no place here. */
	for (const struct table *table = tables; table < tables + table_count; table++) {
		const size_t *users = hash_map_find(&starts, table->address);

		for (uint64_t i = 0; *users <= USER_LIMIT && i < ENTRY_LIMIT; i++) {
			uint64_t slot = table->address + i * table->entry_size;
			const struct instruction *to = code_at(code, entry_at(binary, table, slot));

			if (!to || (i && hash_map_find(&starts, slot)))
				break;
			if (last_source[to - code->instructions] != table)
				APPEND(jumps, *count, ((struct table_jump){ table->jump, to }));
			last_source[to - code->instructions] = table;
		}
	}
	hash_map_free_with(&starts, free);
	return jumps;
}
