/*
 * libdw interprets the call frame instructions; the rows are kept in a form that is quick to apply.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "symbol/go/frames.h"
#include "symbol/unwind/frame_tables.h"
#include "symbol/unwind/unwind.h"

static bool compile_frame_address(Dwarf_Frame *row, struct register_rule *rule)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(row, &operations, &count) || !count || count > UINT8_MAX)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx) {
		*rule = (struct register_rule){ VALUE_OF_REGISTER, .source = operations->number,
						.offset = (int32_t)operations->number2 };
		return operations->number < UNWIND_REGISTER_COUNT;
	}
	*rule = (struct register_rule){ VALUE_OF_EXPRESSION, .operation_count = count,
					.operations = operations };
	return true;
}

/* Returns false if the register is unchanged or undefined. */
static bool compile_register(Dwarf_Frame *row, int number, struct register_rule *rule)
{
	Dwarf_Op simple[3], *operations;
	size_t count;

	if (dwarf_frame_register(row, number, simple, &operations, &count) || !count ||
	    count > UINT8_MAX)
		return false;

	bool is_value = operations[count - 1].atom == DW_OP_stack_value;

	*rule = (struct register_rule){ .target = number };
	if (operations != simple) {
		rule->kind = is_value ? VALUE_OF_EXPRESSION : SAVED_AT_EXPRESSION;
		rule->operations = operations;
		rule->operation_count = count - is_value;
		return true;
	}
	if (operations->atom == DW_OP_regx) {
		rule->kind = VALUE_OF_REGISTER;
		rule->source = operations->number;
		return operations->number < UNWIND_REGISTER_COUNT;
	}
	rule->kind = SAVED_AT_OFFSET;
	rule->offset = count > 1 ? (int32_t)operations[1].number : 0;
	return !is_value;
}

static bool is_unchanged(Dwarf_Frame *row, int number)
{
	Dwarf_Op simple[3], *operations;
	size_t count;

	return !dwarf_frame_register(row, number, simple, &operations, &count) && !operations;
}

static struct unwind_rule *compile_row(Dwarf_Frame *row, bool has_link)
{
	struct register_rule registers[UNWIND_REGISTER_COUNT];
	struct unwind_rule head = { .outermost = true };
	int return_register = dwarf_frame_info(row, NULL, NULL, &head.signal_frame);

	if (return_register < 0 || return_register >= UNWIND_REGISTER_COUNT ||
	    !compile_frame_address(row, &head.frame_address))
		return NULL;
	head.return_register = return_register;
	for (int number = 0; number <= return_register; number++) {
		if (!compile_register(row, number, &registers[head.register_count]))
			continue;
		head.register_count++;
		head.outermost &= number != return_register;
	}
	head.returns_by_link = has_link && is_unchanged(row, return_register);
	head.outermost &= !head.returns_by_link;

	struct unwind_rule *rule =
		allocate(1, sizeof(*rule) + head.register_count * sizeof(*registers));

	*rule = head;
	for (int i = 0; i < head.register_count; i++)
		rule->registers[i] = registers[i];
	return rule;
}

struct unwind_rule *unwind_rule_at(struct binary *binary, uint64_t address)
{
	const struct arch *arch = binary_arch(binary);
	struct unwind_rule *rule = go_unwind_rule_at(binary, address);

	if (!rule && arch->rule_from_code)
		rule = arch->rule_from_code(binary, address);

	Dwarf_Frame *row =
		rule || !binary_has_known_arch(binary) ? NULL : frame_row_at(binary, address);

	if (row)
		rule = compile_row(row, arch->has_link_register);
	free(row);
	return rule;
}
