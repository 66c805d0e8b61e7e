/*
 * unwind_oracle FILE STRIDE compares the rules that are worked out from a binary's instructions
 * with its own unwind tables: at each call, and at one in STRIDE of the other instructions.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/code/code_index.h"
#include "symbol/unwind/micro_ops.h"
#include "symbol/unwind/unwind.h"

enum verdict {
	RIGHT,
	GAVE_UP,
	WRONG,
	VERDICT_COUNT
};

/* A register's value, or the word at an offset from it. */
struct place {
	bool is_known;
	bool is_saved;
	uint8_t base;
	int64_t offset;
};

static struct place frame_of(const struct unwind_rule *rule)
{
	const struct register_rule *address = &rule->frame_address;

	return (struct place){ address->kind == VALUE_OF_REGISTER, false, address->source,
			       address->offset };
}

/* What is saved counts from the frame address, with NO_REGISTER for its base. */
static struct place place_of(const struct unwind_rule *rule, uint8_t number)
{
	for (const struct register_rule *each = rule->registers;
	     each < rule->registers + rule->register_count; each++) {
		if (each->target == number && each->kind == SAVED_AT_OFFSET)
			return (struct place){ true, true, NO_REGISTER, each->offset };
		if (each->target == number)
			return (struct place){ each->kind == VALUE_OF_REGISTER, false, each->source,
					       each->offset };
	}
	return (struct place){ true, false, number };
}

/*
 * Two true rules may differ. A frame can be counted from either pointer; and in a prologue or an
 * epilogue, a register can be both saved and unchanged.
 */
static bool contradict(struct place a, struct place b, bool is_strict)
{
	return a.is_known && b.is_known && (a.base == b.base ? a.offset != b.offset : is_strict);
}

static enum verdict judge(const struct arch *arch, const struct unwind_rule *table,
			  const struct unwind_rule *found, bool is_return)
{
	if (!found)
		return GAVE_UP;
	if (table->outermost || found->outermost)
		return table->outermost == found->outermost ? RIGHT : WRONG;

	uint8_t numbers[] = { arch->dwarf_return_address, arch->dwarf_frame_pointer };

	if (contradict(frame_of(table), frame_of(found), false))
		return WRONG;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (contradict(place_of(table, numbers[i]), place_of(found, numbers[i]),
			       is_return && !i))
			return WRONG;
	}
	return RIGHT;
}

static void compare(struct binary *binary, const struct instruction *next, size_t *counts)
{
	bool is_call = next->control == CONTROL_CALL;
	SCOPED_MEMORY struct unwind_rule *table = unwind_rule_at(binary, next->address);

	if (!table || table->signal_frame)
		return;

	SCOPED_MEMORY struct unwind_rule *found = unwind_rule_from_flow(
		binary, next->address + (is_call ? next->length : 0), is_call);
	enum verdict verdict = judge(binary_arch(binary), table, found, is_call);

	counts[verdict]++;
	if (verdict == WRONG)
		printf("wrong at %lx: the frame ends at r%d%+d, not at r%d%+d\n", next->address,
		       table->frame_address.source, table->frame_address.offset,
		       found->frame_address.source, found->frame_address.offset);
}

int main(int count, char **arguments)
{
	struct error error = { "usage: unwind_oracle FILE STRIDE" };
	size_t stride = count == 3 ? strtoul(arguments[2], NULL, 0) : 0, seen = 0;
	struct binary *binary = stride ? binary_open(arguments[1], NULL, &error) : NULL;
	size_t counts[2][VERDICT_COUNT] = { 0 };
	struct micro_ops next;

	if (!binary) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}

	GElf_Shdr text = section_header(binary_elf(binary), ".text");

	for (uint64_t at = text.sh_addr; at < text.sh_addr + text.sh_size; at++) {
		if (!(code_marks(code_index_at(binary, at, REACH_FAR), at) & CODE_INSTRUCTION) ||
		    !binary_arch(binary)->micro_ops_at(binary, at, &next) ||
		    next.instruction.control == CONTROL_PADDING)
			continue;

		bool is_call = next.instruction.control == CONTROL_CALL;

		if (is_call || seen++ % stride == 0)
			compare(binary, &next.instruction, counts[is_call]);
	}
	for (int i = 0; i < 2; i++)
		printf("%s: %zu right, %zu gave up, %zu wrong\n", i ? "calls" : "others",
		       counts[i][RIGHT], counts[i][GAVE_UP], counts[i][WRONG]);
	binary_close(binary);
	return 0;
}
