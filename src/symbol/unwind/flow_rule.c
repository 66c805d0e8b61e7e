/* Puts what was found in the instructions into the form of an unwind table's row. */
#include <dwarf.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/unwind/flow.h"
#include "symbol/unwind/frame_tables.h"

#define EXPRESSION_LENGTH 3
#define STALE_ROW_REACH 1024

/* With `is_value`, it is the term itself; else the address that the term is loaded from. */
static struct register_rule expression_of(struct path_term term, bool is_value, Dwarf_Op **room)
{
	Dwarf_Op *operations = *room;

	operations[0] = (Dwarf_Op){ DW_OP_breg0 + term.base, term.offset };
	operations[1] = (Dwarf_Op){ DW_OP_deref };
	operations[2] = (Dwarf_Op){ DW_OP_plus_uconst, (int64_t)term.addend };
	*room += EXPRESSION_LENGTH;
	return (struct register_rule){ is_value ? VALUE_OF_EXPRESSION : SAVED_AT_EXPRESSION,
				       .operation_count = is_value ? EXPRESSION_LENGTH : 1,
				       .operations = operations };
}

static struct register_rule rule_of(struct path_term term, struct path_term top, Dwarf_Op **room)
{
	bool is_saved = term.kind == PATH_LOADED && !term.addend;

	if (term.kind == PATH_SUM && term.base < TEMPORARY_REGISTER)
		return (struct register_rule){ VALUE_OF_REGISTER, .source = term.base,
					       .offset = (int32_t)term.offset };
	if (is_saved && term.base == FRAME_BASE)
		return (struct register_rule){ SAVED_AT_OFFSET, .offset = (int32_t)term.offset };
	if (is_saved && top.kind == PATH_SUM && term.base == top.base)
		return (struct register_rule){ SAVED_AT_OFFSET,
					       .offset = (int32_t)(term.offset - top.offset) };
	if (term.kind == PATH_LOADED && term.base < TEMPORARY_REGISTER)
		return expression_of(term, !is_saved, room);

	/* An empty expression gives the address 0, which marks it as lost. */
	return (struct register_rule){ SAVED_AT_EXPRESSION };
}

static size_t count_of_registers(const struct arch *arch)
{
	return __builtin_popcount(arch->dwarf_preserved) + 1;
}

static void fill_rule(struct unwind_rule *rule, const struct arch *arch,
		      const struct caller *caller)
{
	Dwarf_Op *room = (Dwarf_Op *)(rule->registers + count_of_registers(arch));
	struct path_term top = caller->registers[arch->dwarf_stack_pointer];

	rule->frame_address = rule_of(top, (struct path_term){ PATH_UNKNOWN }, &room);
	if (top.kind == PATH_LOADED && !top.addend) {
		rule->frame_address.kind = VALUE_OF_EXPRESSION;
		rule->frame_address.operation_count = EXPRESSION_LENGTH;
	}
	for (u32 left = arch->dwarf_preserved | 1U << rule->return_register; left;
	     left &= left - 1) {
		uint8_t number = __builtin_ctz(left);
		struct register_rule each = rule_of(caller->registers[number], top, &room);

		each.target = number;
		if (each.kind != VALUE_OF_REGISTER || each.source != number || each.offset)
			rule->registers[rule->register_count++] = each;
		else if (number == rule->return_register)
			rule->returns_by_link = true;
	}
}

struct unwind_rule *unwind_rule_from_flow(struct binary *binary, uint64_t address, bool is_return)
{
	const struct arch *arch = binary_arch(binary);
	size_t count = count_of_registers(arch);
	struct caller caller;
	enum flow_result result = flow_find_caller(binary, address, is_return, &caller);

	if (result == FLOW_UNKNOWN)
		return NULL;

	struct unwind_rule *rule =
		allocate(1, sizeof(*rule) + count * sizeof(*rule->registers) +
				    (count + 1) * EXPRESSION_LENGTH * sizeof(Dwarf_Op));

	*rule = (struct unwind_rule){ .outermost = result == FLOW_OUTERMOST,
				      .is_from_flow = true,
				      .return_register = arch->dwarf_return_address };
	if (rule->outermost)
		return rule;
	fill_rule(rule, arch, &caller);
	rule->has_frame_record = rule_shows_frame_record(arch, rule);
	return rule;
}

bool unwind_row_is_stale(struct binary *binary, uint64_t address)
{
	const struct arch *arch = binary_arch(binary);
	SCOPED_MEMORY Dwarf_Frame *row = frame_row_at(binary, address);
	struct micro_ops step;
	struct path path;
	Dwarf_Addr start;
	Dwarf_Op *frame;
	size_t count;

	if (!row || dwarf_frame_info(row, &start, NULL, NULL) < 0 ||
	    dwarf_frame_cfa(row, &frame, &count) || count != 1 || frame->atom != DW_OP_bregx ||
	    frame->number >= TEMPORARY_REGISTER)
		return false;
	path_begin(&path, arch, address - MIN(address - start, STALE_ROW_REACH));
	while (path.address < address && arch->micro_ops_at(binary, path.address, &step)) {
		const struct path_term *base = &path.registers[frame->number];

		path_run(&path, &step, path.address + step.instruction.length);
		if (base->kind != PATH_SUM || base->base != frame->number || base->offset)
			return true;
	}
	return false;
}
