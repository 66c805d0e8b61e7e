/*
 * A parameter that its function has overwritten is often still known to the caller. Compilers
 * describe the arguments of each call, so the return address says which description holds.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "symbol/code/machine_code.h"
#include "symbol/values/call_frame.h"

#define TAIL_CALL_DEPTH 3

/* Of those in other units, so many are looked at. */
#define FAR_CALLER_LIMIT 32

struct callers {
	struct callers *next;
	struct inspection *inspection;
	Dwarf_Die function;
	uint64_t entry;
	struct call_site *calls;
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

static void check_tail_call(struct callers *callers, Dwarf_Die *call, Dwarf_Die *function, int hops)
{
	Dwarf_Die target;

	if (!is_tail_call(call) || callers->may_reenter)
		return;
	if (hops == TAIL_CALL_DEPTH || !target_of(call, &target) ||
	    target.addr == callers->function.addr) {
		callers->may_reenter = true;
	} else if (entry_has_code(&target)) {
		walk_calls(callers, &target, &target, check_tail_call, hops + 1, 0);
	} else {
		/* Another library's function is taken not to come back. */
		const char *name = entry_symbol_name(&target);

		callers->may_reenter = !name || !dwarf_hasattr(&target, DW_AT_declaration) ||
				       binary_symbol_named(callers->inspection->binary, name);
	}
}

/* The return address of the first direct call of the function in so many bytes, or 0. */
static uint64_t next_call(const struct callers *callers, uint64_t start, uint64_t length)
{
	size_t size;
	const uint8_t *code = binary_bytes(callers->inspection->binary, start, &size);

	return code ? callers->inspection->arch->find_call(
			      code, (struct code_range){ start, start + MIN(length, size) },
			      callers->entry)
		    : 0;
}

/*
 * A call that names only the function's origin, or declares it, may mean a clone. The code knows.
 */
static bool calls_function(struct callers *callers, Dwarf_Die *target, uint64_t return_address)
{
	unsigned int size = callers->inspection->arch->call_size;

	return target->addr == callers->function.addr ||
	       next_call(callers, return_address - size, size);
}

static void note_call(struct callers *callers, Dwarf_Die *entry, Dwarf_Die *function, int hops)
{
	struct call_site call = { *entry, *function };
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
	if (dwarf_tag(entry) == DW_TAG_subprogram && entry_has_code(entry))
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
	int left = FAR_CALLER_LIMIT;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
		uint64_t at = segment.p_vaddr, end = at + segment.p_filesz;

		while (segment.p_type == PT_LOAD && segment.p_flags & PF_X && left &&
		       (at = next_call(callers, at, end - at))) {
			if (!is_noted(callers, at)) {
				search_function_at(callers, at - 1);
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

static bool is_wanted(struct inspection *inspection, Dwarf_Die *argument,
		      struct wanted_argument wanted)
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
	       wanted.number != NO_REGISTER && register_operated(inspection, ops) == wanted.number;
}

struct call_site *calls_of(struct inspection *inspection, Dwarf_Die *function, size_t *count)
{
	struct callers *callers = callers_of(inspection, function);

	*count = callers->count;
	return callers->calls;
}

bool call_argument(struct inspection *inspection, struct call_site *call,
		   struct wanted_argument wanted, Dwarf_Attribute *value)
{
	Dwarf_Die argument;

	FOR_EACH_CHILD (&argument, &call->entry) {
		if (is_wanted(inspection, &argument, wanted) &&
		    own_attribute(&argument, DW_AT_call_value, DW_AT_GNU_call_site_value, value))
			return true;
	}
	return false;
}
