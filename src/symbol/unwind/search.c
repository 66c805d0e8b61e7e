#include "symbol/unwind/search.h"

#include "base/scoped.h"
#include "symbol/elf/binary_state.h"

#define CALLEE_BUDGET 1000 /* in instructions */
#define PENDING_LIMIT 256

struct callee {
	bool returns;
	uint16_t popped;
};

bool search_decode(struct search *search, uint64_t address, struct micro_ops *ops)
{
	return search->budget-- > 0 && search->arch->micro_ops_at(search->binary, address, ops);
}

bool search_visit(struct hash_map *seen, uint64_t address)
{
	if (hash_map_find(seen, address))
		return false;
	hash_map_put(seen, address, seen);
	return true;
}

void search_free(struct search *search)
{
	hash_map_free(&search->followed);
	hash_map_free(&search->reached);
	free(search->sources);
}

static struct callee callee_of(const struct search *outer, const struct instruction *call)
{
	if (outer->leniency < CROSS_RETURNING_CALLS || !call->target)
		return (struct callee){ false };

	struct callee *callee = hash_map_find(&outer->binary->callees, call->target);

	if (!callee) {
		struct search search = { outer->binary,	    outer->arch,   outer->index,
					 CROSS_PLAIN_CALLS, CALLEE_BUDGET, .wants_return = true };
		uint8_t stack = search.arch->dwarf_stack_pointer;
		struct caller found;

		callee = hash_map_ensure(&outer->binary->callees, call->target, sizeof(*callee));
		callee->returns = search_forward(&search, call->target, &found) &&
				  found.registers[stack].kind == PATH_SUM &&
				  found.registers[stack].base == stack &&
				  found.registers[stack].offset == return_address_size(search.arch);
		callee->popped = callee->returns ? search.popped : 0;
		search_free(&search);
	}
	return *callee;
}

bool search_runs_on(const struct search *search, const struct instruction *instruction)
{
	if (instruction->control == CONTROL_PADDING)
		return instruction->is_nop;
	if (instruction->control >= CONTROL_JUMP)
		return false;
	if (instruction->control != CONTROL_CALL && !instruction->traps)
		return true;
	if (ends_function(search->index, instruction))
		return false;
	return instruction->traps || only_call_leads_on(search->index, instruction) ||
	       callee_of(search, instruction).returns ||
	       (search->leniency >= CROSS_CALLS_INTO_LOOPS &&
		starts_loop(search->index, end_of(instruction)));
}

/*
 * A compiler need not align the stack for a callee that it knows, nor does assembly for any. On
 * i386 the test also shows up a callee that has popped an argument.
 */
static void enter_call(const struct search *search, struct path *path,
		       const struct instruction *call)
{
	bool is_inside = search->leniency >= CROSS_RETURNING_CALLS &&
			 search->arch->word_size == sizeof(uint64_t) &&
			 has_symbol(search->index, call->address);

	if (!search->wants_return && !is_inside && !callee_of(search, call).returns)
		path_require_alignment(path);
}

void search_run(const struct search *search, struct path *path, const struct micro_ops *ops,
		uint64_t next)
{
	if (ops->instruction.control == CONTROL_CALL) {
		enter_call(search, path, &ops->instruction);
		path_move_stack_pointer(path, callee_of(search, &ops->instruction).popped);
	}
	path_run(path, ops, next);
}

void search_stop_in_call(const struct search *search, struct path *path,
			 const struct micro_ops *call)
{
	enter_call(search, path, &call->instruction);
	path_run(path, call, end_of(&call->instruction));
}

static void add_pending(struct buffer *pending, const struct path *path,
			const struct micro_ops *jump, uint64_t target)
{
	if (pending->size < PENDING_LIMIT * sizeof(*path))
		path_run(memcpy(buffer_extend(pending, sizeof(*path)), path, sizeof(*path)), jump,
			 target);
}

static bool leaves_function(const struct search *search, const struct instruction *instruction)
{
	if (instruction->control == CONTROL_RETURN)
		return true;
	if (search->wants_return)
		return false;
	if (instruction->control == CONTROL_INDIRECT)
		return instruction->is_tail_call && !search->arch->has_link_register;
	return instruction->control == CONTROL_JUMP &&
	       starts_function(search->index, instruction->target);
}

/* Runs on until the path ends. The branches that it does not take are left in `pending`. */
static bool reaches_exit(struct search *search, struct path *path, struct buffer *pending)
{
	struct micro_ops step;
	const struct instruction *instruction = &step.instruction;
	uint64_t target;

	while (!path->is_impossible && search_decode(search, path->address, &step)) {
		search->popped = step.popped;
		if (leaves_function(search, instruction))
			return true;
		if (instruction_jumps(instruction) &&
		    !search_visit(&search->followed, instruction->address))
			return false;
		if (instruction_jumps(instruction) && instruction->target &&
		    !may_be_untaken(search->index, instruction))
			add_pending(pending, path, &step, instruction->target);
		for (size_t position = 0;
		     instruction->control == CONTROL_INDIRECT &&
		     (target = code_next_case(search->index, instruction->address, &position));)
			add_pending(pending, path, &step, target);
		if (!search_runs_on(search, instruction))
			return false;
		search_run(search, path, &step, end_of(instruction));
	}
	return false;
}

bool search_forward(struct search *search, uint64_t address, struct caller *caller)
{
	SCOPED_BUFFER struct buffer pending = { 0 };
	struct path path;

	path_begin(&path, search->arch, address);
	if (search->in_probe_loop && search->source_count == 1)
		path_forget_stack_pointer(&path);
	for (;;) {
		if (reaches_exit(search, &path, &pending)) {
			caller_at_entry(search->arch, caller);
			if (caller_to_start(&path, caller) && caller_fits_calls(&path, caller))
				return true;
		}
		if (!pending.size)
			return false;
		pending.size -= sizeof(path);
		memcpy(&path, pending.bytes + pending.size, sizeof(path));
	}
}
