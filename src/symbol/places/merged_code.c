#include "symbol/places/merged_code.h"

#include <stdlib.h>

/* Nearer to its base, a store says too little about what it is to. */
#define TELLING_OFFSET 16

static bool does_same(struct binary *binary, const struct instruction *own,
		      const struct effect *store, const struct instruction *other)
{
	if (own->target)
		return other->target == own->target;
	if (other->mnemonic != own->mnemonic)
		return false;

	struct effect effect = binary_arch(binary)->effect_at(binary, other->address);

	return effect.kind == EFFECT_STORE && effect.base != STACK_POINTER &&
	       effect.offset == store->offset && effect.size == store->size &&
	       effect.immediate == store->immediate;
}

uint64_t find_merged_twin(const struct body *body, const struct instruction *effect)
{
	struct binary *binary = body->binary;
	struct effect store = binary_arch(binary)->effect_at(binary, effect->address);
	struct instruction next;
	Dwarf_Lines *lines;
	Dwarf_Die unit;
	size_t count;

	if (effect->control == CONTROL_BRANCH ||
	    (!effect->target &&
	     (store.kind != EFFECT_STORE || llabs(store.offset) < TELLING_OFFSET)) ||
	    !dwarf_diecu(body->instances->path, &unit, NULL, NULL) ||
	    dwarf_getsrclines(&unit, &lines, &count))
		return 0;
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		Dwarf_Addr start = 0, end = 0;
		bool ends_sequence = true;
		int line = 1;

		if (dwarf_lineno(row, &line) || line ||
		    dwarf_lineendsequence(row, &ends_sequence) || ends_sequence)
			continue;
		dwarf_lineaddr(row, &start);
		dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end);
		for (; start < end && instruction_at(binary, start, &next); start += next.length) {
			if (does_same(binary, effect, &store, &next))
				return start;
		}
	}
	return 0;
}
