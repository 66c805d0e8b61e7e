/*
 * libdw interprets the call frame instructions; the rows are kept in a form that is quick to apply.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "symbol/unwind/frame_tables.h"
#include "symbol/unwind/unwind.h"

/* In the frame that the kernel pushes for a signal: x0 to x30, sp and pc. */
#define ARM64_SIGNAL_REGISTERS 312

struct unwind_table {
	struct binary *binary;
	Dwarf_CFI *exception_frames;
};

struct unwind_table *unwind_table_new(struct binary *binary)
{
	struct unwind_table *table = allocate(1, sizeof(*table));

	table->binary = binary;
	table->exception_frames = exception_frames_of(binary);
	return table;
}

void unwind_table_free(struct unwind_table *table)
{
	if (table && table->exception_frames)
		dwarf_cfi_end(table->exception_frames);
	free(table);
}

static Dwarf_Frame *exception_row(struct unwind_table *table, uint64_t address)
{
	Dwarf_CFI *frames = table->exception_frames;
	Dwarf_Frame *row;

	return frames && !dwarf_cfi_addrframe(frames, address, &row) ? row : NULL;
}

static Dwarf_Frame *debug_row(struct unwind_table *table, uint64_t address)
{
	Dwarf_Frame *row;

	/* Loading debug information is slow, and seldom of use here. */
	Elf *debug = binary_debug_elf(table->binary);
	Elf *own = binary_elf(table->binary);

	if (!section_named(own, ".debug_frame") && !section_named(own, ".zdebug_frame") &&
	    !(debug && section_named(debug, ".debug_frame")))
		return NULL;

	Dwarf_CFI *debug_frames = debug_frames_of(table->binary);

	return debug_frames && !dwarf_cfi_addrframe(debug_frames, address, &row) ? row : NULL;
}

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

static struct unwind_rule *compile_row(Dwarf_Frame *row, bool is_arm64)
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
	head.returns_by_link = is_arm64 && is_unchanged(row, return_register);
	head.outermost &= !head.returns_by_link;

	struct unwind_rule *rule =
		allocate(1, sizeof(*rule) + head.register_count * sizeof(*registers));

	*rule = head;
	for (int i = 0; i < head.register_count; i++)
		rule->registers[i] = registers[i];
	return rule;
}

/* The vDSO has no table for a signal's return, and older clang has none for a function's. */
static struct unwind_rule *arm64_rule_from_code(struct binary *binary, uint64_t address)
{
	bool from_signal = arm64_returns_from_signal(binary, address);
	uint8_t count = from_signal ? UNWIND_REGISTER_COUNT : 0;

	if (!from_signal && !arm64_returns(arm64_word_at(binary, address)))
		return NULL;

	struct unwind_rule *rule = allocate(1, sizeof(*rule) + count * sizeof(*rule->registers));

	*rule = (struct unwind_rule){ .signal_frame = from_signal,
				      .returns_by_link = !from_signal,
				      .return_register = from_signal ? ARM64_PC : ARM64_LR,
				      .register_count = count,
				      .frame_address = { VALUE_OF_REGISTER, .source = ARM64_SP } };
	for (uint8_t i = 0; i < count; i++)
		rule->registers[i] =
			(struct register_rule){ SAVED_AT_OFFSET, i,
						.offset = ARM64_SIGNAL_REGISTERS + 8 * i };
	return rule;
}

struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t address)
{
	bool is_arm64 = binary_is_arm64(table->binary);
	struct unwind_rule *rule = is_arm64 ? arm64_rule_from_code(table->binary, address) : NULL;

	if (rule || binary_header(table->binary)->e_machine == EM_ARM)
		return rule;

	Dwarf_Frame *row = exception_row(table, address);
	bool is_for_debuggers = !row;

	row = row ?: debug_row(table, address);
	rule = row ? compile_row(row, is_arm64) : NULL;
	if (rule)
		rule->is_for_debuggers = is_for_debuggers;
	free(row);
	return rule;
}
