/*
 * A parameter that its function has overwritten is often still known to the caller. Compilers
 * describe the arguments of each call, so the return address says which description holds.
 */
#include <stdlib.h>
#include <string.h>

#include "symbol/code/arm64_code.h"
#include "symbol/values/call_frame.h"

/* Each costs a few steps at every hit. */
#define CALLER_LIMIT 12
#define TAIL_CALL_DEPTH 3

/* Of those in other units, so many are looked at. */
#define FAR_CALLER_LIMIT 32
#define CALL_OPCODE 0xe8
#define CALL_SIZE 5

struct call {
	Dwarf_Die entry;
	Dwarf_Die function;
	uint64_t return_address;
};

struct callers {
	struct callers *next;
	struct inspection *inspection;
	Dwarf_Die function;
	uint64_t entry;
	struct call *calls;
	size_t count;
	bool may_reenter; /* tail calls can lead back to it, with other arguments */
};

typedef void call_visitor(struct callers *callers, Dwarf_Die *call, Dwarf_Die *function, int hops);

static void walk_calls(struct callers *callers, Dwarf_Die *scope, Dwarf_Die *function,
		       call_visitor *visit, int hops, int depth)
{
	Dwarf_Die child;

	if (depth > NESTING_LIMIT)
		return;
	FOR_EACH_CHILD (&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			visit(callers, &child, function, hops);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			walk_calls(callers, &child, function, visit, hops, depth + 1);
	}
}

static bool own_attribute(Dwarf_Die *entry, unsigned int standard, unsigned int gnu,
			  Dwarf_Attribute *attribute)
{
	return dwarf_attr(entry, standard, attribute) || dwarf_attr(entry, gnu, attribute);
}

static bool target_of(Dwarf_Die *call, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return own_attribute(call, DW_AT_call_origin, DW_AT_abstract_origin, &attribute) &&
	       dwarf_formref_die(&attribute, target);
}

static bool is_tail_call(Dwarf_Die *call)
{
	return dwarf_hasattr(call, DW_AT_call_tail_call) ||
	       dwarf_hasattr(call, DW_AT_GNU_tail_call);
}

static bool has_code(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges);
}

static void check_tail_call(struct callers *callers, Dwarf_Die *call, Dwarf_Die *function, int hops)
{
	Dwarf_Die target;

	if (!is_tail_call(call) || callers->may_reenter)
		return;
	if (hops == TAIL_CALL_DEPTH || !target_of(call, &target) ||
	    target.addr == callers->function.addr) {
		callers->may_reenter = true;
	} else if (has_code(&target)) {
		walk_calls(callers, &target, &target, check_tail_call, hops + 1, 0);
	} else {
		/* Another library's function is taken not to come back. */
		const char *name = entry_symbol_name(&target);

		callers->may_reenter = !name || !dwarf_hasattr(&target, DW_AT_declaration) ||
				       binary_symbol_named(callers->inspection->binary, name);
	}
}

static size_t call_size(const struct callers *callers)
{
	return callers->inspection->is_arm64 ? ARM64_INSTRUCTION_SIZE : CALL_SIZE;
}

static bool is_call_to_entry(const struct callers *callers, const uint8_t *code, uint64_t address)
{
	int32_t word;

	if (callers->inspection->is_arm64) {
		memcpy(&word, code, sizeof(word));

		struct instruction call = arm64_summarise(word, address);

		return call.control == CONTROL_CALL && call.target == callers->entry;
	}
	memcpy(&word, code + 1, sizeof(word));
	return code[0] == CALL_OPCODE && address + CALL_SIZE + word == callers->entry;
}

/*
 * A call that names only the function's origin, or declares it, may mean a clone. The code knows.
 */
static bool calls_function(struct callers *callers, Dwarf_Die *target, uint64_t return_address)
{
	uint64_t address = return_address - call_size(callers);
	size_t size;
	const uint8_t *code = binary_bytes(callers->inspection->binary, address, &size);

	return target->addr == callers->function.addr ||
	       (code && size >= call_size(callers) && is_call_to_entry(callers, code, address));
}

static void note_call(struct callers *callers, Dwarf_Die *entry, Dwarf_Die *function, int hops)
{
	struct call call = { *entry, *function };
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!is_tail_call(entry) && target_of(entry, &target) &&
	    own_attribute(entry, DW_AT_call_return_pc, DW_AT_low_pc, &attribute) &&
	    dwarf_formaddr(&attribute, &call.return_address) == 0 &&
	    calls_function(callers, &target, call.return_address))
		ARENA_APPEND(&callers->inspection->arena, callers->calls, callers->count, call);
}

static bool search_function(void *context, Dwarf_Die *entry, const char *path)
{
	if (dwarf_tag(entry) == DW_TAG_subprogram && has_code(entry))
		walk_calls(context, entry, entry, note_call, 0, 0);
	return true;
}

static bool is_noted(const struct callers *callers, uint64_t return_address)
{
	for (size_t i = 0; i < callers->count; i++) {
		if (callers->calls[i].return_address == return_address)
			return true;
	}
	return false;
}

static void search_function_at(struct callers *callers, uint64_t address)
{
	struct scopes scopes = scopes_at(callers->inspection->binary, address);

	if (scopes.count >= 2)
		search_function(callers, &scopes.entries[scopes.count - 2], "");
	free(scopes.entries);
}

/* Searching the code for calls is far quicker than reading every unit. */
static void search_other_units(struct callers *callers)
{
	struct binary *binary = callers->inspection->binary;
	size_t length = call_size(callers), step = callers->inspection->is_arm64 ? length : 1;
	int left = FAR_CALLER_LIMIT;
	GElf_Phdr segment;
	size_t size;

	for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
		bool has_code = segment.p_type == PT_LOAD && segment.p_flags & PF_X;
		const uint8_t *code =
			has_code ? binary_bytes(binary, segment.p_vaddr, &size) : NULL;

		for (size_t at = 0; code && left && at + length <= size; at += step) {
			uint64_t address = segment.p_vaddr + at;

			if (is_call_to_entry(callers, code + at, address) &&
			    !is_noted(callers, address + length)) {
				search_function_at(callers, address);
				left--;
			}
		}
	}
}

static struct callers *callers_of(struct inspection *inspection, Dwarf_Die *function)
{
	struct callers *callers = inspection->callers;
	Dwarf_Die unit;

	while (callers && callers->function.addr != function->addr)
		callers = callers->next;
	if (callers)
		return callers;
	callers = arena_allocate(&inspection->arena, 1, sizeof(*callers));
	*callers = (struct callers){ inspection->callers, inspection, *function,
				     call_frame_at(inspection, function, 0).entry };
	inspection->callers = callers;
	walk_calls(callers, function, function, check_tail_call, 0, 0);
	if (callers->may_reenter)
		return callers;
	if (dwarf_diecu(function, &unit, NULL, NULL))
		walk_unit(&unit, search_function, callers);
	if (entry_has_flag(function, DW_AT_external))
		search_other_units(callers);
	return callers;
}

/* Which argument is wanted: the one in a register, or else the one for a parameter. */
struct wanted {
	enum machine_register number;
	Dwarf_Die *parameter;
};

static bool is_wanted(struct inspection *inspection, Dwarf_Die *argument, struct wanted wanted)
{
	Dwarf_Attribute attribute;
	Dwarf_Die parameter;
	Dwarf_Op *ops;
	size_t count;

	if (wanted.parameter)
		return own_attribute(argument, DW_AT_call_parameter, DW_AT_abstract_origin,
				     &attribute) &&
		       dwarf_formref_die(&attribute, &parameter) &&
		       entry_origin(&parameter).addr == entry_origin(wanted.parameter).addr;
	return dwarf_attr(argument, DW_AT_location, &attribute) &&
	       dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1 &&
	       ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 &&
	       machine_register_of(inspection, ops->atom - DW_OP_reg0) == wanted.number;
}

static const struct term *passed_by(const struct call_frame *frame, struct call *call,
				    struct wanted wanted)
{
	struct call_frame caller =
		call_frame_at(frame->inspection, &call->function, call->return_address - 1);
	Dwarf_Attribute value;
	Dwarf_Die argument;
	Dwarf_Op *ops;
	size_t count;

	caller.callee = frame;
	caller.depth = frame->depth;
	FOR_EACH_CHILD (&argument, &call->entry) {
		if (is_wanted(frame->inspection, &argument, wanted) &&
		    own_attribute(&argument, DW_AT_call_value, DW_AT_GNU_call_site_value, &value) &&
		    dwarf_getlocation(&value, &ops, &count) == 0)
			return evaluate_number(&caller, &value, ops, count);
	}
	return NULL;
}

static const struct term *passed(const struct call_frame *frame, struct wanted wanted)
{
	struct inspection *inspection = frame->inspection;
	struct arena *arena = &inspection->arena;

	/* The kernel's stack has no red zone, so a saved register may be gone in an epilogue. */
	if (!frame->function || inspection->in_kernel || (frame->callee && frame->callee->callee))
		return NULL;

	struct callers *callers = callers_of(inspection, frame->function);
	struct call_frame caller = { inspection, .callee = frame };
	const struct term *return_address = frame_register(&caller, MACHINE_RIP, 0);
	const struct term *result = NULL;
	size_t room = frame->callee ? CALLER_LIMIT / 4 : CALLER_LIMIT;

	for (size_t i = 0; i < callers->count && room; i++) {
		const struct term *value = passed_by(frame, &callers->calls[i], wanted);
		const struct term *after_call =
			term_leaf(arena, TERM_FILE_ADDRESS, callers->calls[i].return_address);

		if (!value)
			continue;
		result = term_select(arena,
				     term_binary(arena, TERM_EQUAL, return_address, after_call),
				     value, result);
		room--;
	}
	return result;
}

const struct term *register_at_entry(const struct call_frame *frame, enum machine_register number)
{
	if (frame->address == frame->entry && !frame->callee)
		return frame_register(frame, number, 0);
	return passed(frame, (struct wanted){ number });
}

const struct term *parameter_at_entry(const struct call_frame *frame, Dwarf_Die *parameter)
{
	return passed(frame, (struct wanted){ MACHINE_UNKNOWN, parameter });
}
