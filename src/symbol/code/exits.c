#include "symbol/code/exits.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/code/machine_code.h"
#include "symbol/unwind/frame_tables.h"

#define PART_LIMIT 256
#define NEIGHBOURHOOD 256

struct search {
	struct binary *binary;
	struct code_range parts[PART_LIMIT];
	size_t part_count;
	struct function_exits exits;
	void (*visit)(void *context, const struct instruction *instruction); /* or NULL */
	void *context;
};

/* Whether the unwinding tables say that more than the return address is on the stack. */
static bool has_frame(struct search *search, uint64_t address)
{
	struct frame_rule rule = frame_rule_at(search->binary, address);

	return rule.base != NO_REGISTER &&
	       (rule.base != STACK_POINTER ||
		rule.offset != return_address_size(binary_arch(search->binary)));
}

static bool is_inside(const struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->part_count; i++) {
		if (range_holds(search->parts[i], address))
			return true;
	}
	return false;
}

static void add_part(struct search *search, uint64_t address)
{
	if (search->part_count < PART_LIMIT &&
	    code_range_at(search->binary, address, &search->parts[search->part_count]))
		search->part_count++;
	else
		search->exits.doubt = "neither a symbol nor an unwinding table says where it ends";
}

static void add_jump(struct search *search, const struct instruction *jump, enum exit_kind kind)
{
	struct function_exit exit = { jump->address, kind, jump->condition, jump->target };

	if (jump->condition < 0 || (jump->condition == JUMP_BY_REGISTER && kind == EXIT_BY_JUMP))
		search->exits.doubt = "it leaves by an unusual jump";
	else
		APPEND(search->exits.items, search->exits.count, exit);
}

static void follow_jump(struct search *search, const struct instruction *jump)
{
	uint64_t target = jump->target;

	if (target) {
		if (is_inside(search, target))
			return;
		if (has_frame(search, target))
			add_part(search, target);
		else
			add_jump(search, jump, EXIT_BY_JUMP);
		return;
	}

	if (jump->is_tail_call || (!jump->is_switch && !has_frame(search, jump->address)))
		add_jump(search, jump, EXIT_BY_JUMP);
}

/* To the next, if it is the last of its function. A call there does not return. */
static bool goes_on(const struct instruction *instruction)
{
	return instruction->control == CONTROL_BRANCH ||
	       (instruction->control == CONTROL_NEXT && !instruction->traps);
}

static void search_part(struct search *search, struct code_range part)
{
	struct instruction instruction;
	uint64_t open_end = 0;

	for (uint64_t at = part.start; at < part.end; at += instruction.length) {
		if (!instruction_at(search->binary, at, &instruction)) {
			search->exits.doubt = "a part of it is not valid machine code";
			return;
		}
		if (search->visit)
			search->visit(search->context, &instruction);
		if (instruction.control == CONTROL_RETURN)
			APPEND(search->exits.items, search->exits.count,
			       ((struct function_exit){ at, EXIT_BY_RETURN, JUMP_ALWAYS }));
		else if (instruction_jumps(&instruction))
			follow_jump(search, &instruction);
		if (!instruction.is_nop)
			open_end = goes_on(&instruction) ? at : 0;
	}
	/* To run on into the next function is a tail call too. */
	if (open_end && !has_frame(search, open_end))
		APPEND(search->exits.items, search->exits.count,
		       ((struct function_exit){ open_end, EXIT_BY_JUMP, JUMP_ALWAYS, true }));
}

/* A cold part that needs no frame looks like the target of a tail call. */
static bool is_own_code(const struct search *search, struct code_range range)
{
	const struct symbol *symbol = binary_symbol_at(search->binary, range.start);
	struct instruction exit;

	for (size_t i = 0; i < search->exits.count; i++) {
		if (instruction_at(search->binary, search->exits.items[i].address, &exit) &&
		    range_holds(range, exit.target))
			return true;
	}
	return is_inside(search, range.start) || (symbol && strstr(symbol->name, ".cold"));
}

/* Assembly functions share code with their neighbours, as mempcpy does with memcpy. */
static void find_borrowers(struct search *search, uint64_t entry)
{
	struct instruction jump;
	struct code_range range;

	for (uint64_t end = entry; end && entry - end < NEIGHBOURHOOD; end--) {
		if (!code_range_at(search->binary, end - 1, &range) ||
		    entry - range.start > NEIGHBOURHOOD || is_own_code(search, range))
			continue;
		for (uint64_t at = range.start;
		     at < range.end && instruction_at(search->binary, at, &jump);
		     at += jump.length) {
			uint64_t target = instruction_jumps(&jump) ? jump.target : 0;

			if (target != entry && range_holds(search->parts[0], target) &&
			    !has_frame(search, at))
				add_jump(search, &jump, EXIT_BORROWED);
		}
		end = range.start + 1;
	}
}

/* A switch may be all that leads there. */
static void add_cold_part(struct search *search, uint64_t entry)
{
	const struct symbol *function = binary_symbol_at(search->binary, entry);

	if (!function || binary_symbol_named(search->binary, function->name) != function)
		return;

	char *name = format_string("%s.cold", function->name);
	const struct symbol *cold = binary_symbol_named(search->binary, name);

	if (cold && function->binding != STB_LOCAL && !is_inside(search, cold->address))
		add_part(search, cold->address);
	free(name);
}

static void search_function(struct search *search, uint64_t entry)
{
	add_part(search, entry);
	add_cold_part(search, entry);
	for (size_t i = 0; i < search->part_count; i++)
		search_part(search, search->parts[i]);
}

struct function_exits function_exits_of(struct binary *binary, uint64_t entry)
{
	struct search search = { binary };

	search_function(&search, entry);
	find_borrowers(&search, entry);
	return search.exits;
}

void visit_function_code(struct binary *binary, uint64_t entry,
			 void (*visit)(void *context, const struct instruction *instruction),
			 void *context)
{
	struct search search = { binary, .visit = visit, .context = context };

	search_function(&search, entry);
	free(search.exits.items);
}
