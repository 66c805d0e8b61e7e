#include "symbol/unwind/flow.h"

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/binary_state.h"
#include "symbol/unwind/function_bounds.h"

/* In instructions. */
#define CALLEE_BUDGET 1000
#define FORWARD_BUDGET 3000
#define SEARCH_BUDGET 30000
#define LOOK_AHEAD_LIMIT 200
#define PROBE_LOOP_LIMIT 6

#define PENDING_LIMIT 256
#define ENTRY_GUESS_LIMIT 16

/* Each allows the steps of those before it. */
enum leniency {
	CROSS_PLAIN_CALLS,     /* nothing else leads to the next instruction */
	CROSS_RETURNING_CALLS, /* the callee has a path to a return */
	CROSS_CALLS_INTO_LOOPS,
	LENIENCY_COUNT
};

struct callee {
	bool returns;
	uint16_t popped;
};

/* An instruction from which the address can be reached. */
struct source {
	uint64_t address;
	size_t next; /* the index of the one after it */
};

struct search {
	struct binary *binary;
	const struct arch *arch;
	const struct code_index *index;
	enum leniency leniency;
	int budget;
	bool is_return; /* the address is that of a call */
	bool in_probe_loop;
	bool wants_entry;  /* a return will not do */
	bool wants_return; /* a tail call will not do */
	uint16_t popped;   /* by the return that was found */

	struct hash_map followed; /* forwards */
	struct hash_map reached;  /* backwards */
	struct source *sources;	  /* the first is the address itself */
	size_t source_count;
};

static bool follow(struct search *search, uint64_t address, struct caller *caller);

static bool decode(struct search *search, uint64_t address, struct micro_ops *ops)
{
	return search->budget-- > 0 && search->arch->micro_ops_at(search->binary, address, ops);
}

static bool is_new(struct hash_map *seen, uint64_t address)
{
	if (hash_map_find(seen, address))
		return false;
	hash_map_put(seen, address, seen);
	return true;
}

static void end_search(struct search *search)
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
		callee->returns = follow(&search, call->target, &found) &&
				  found.registers[stack].kind == PATH_SUM &&
				  found.registers[stack].base == stack &&
				  found.registers[stack].offset == return_address_size(search.arch);
		callee->popped = callee->returns ? search.popped : 0;
		end_search(&search);
	}
	return *callee;
}

static bool runs_on(const struct search *search, const struct instruction *instruction)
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

static void run(const struct search *search, struct path *path, const struct micro_ops *ops,
		uint64_t next)
{
	if (ops->instruction.control == CONTROL_CALL) {
		enter_call(search, path, &ops->instruction);
		path_move_stack_pointer(path, callee_of(search, &ops->instruction).popped);
	}
	path_run(path, ops, next);
}

/* The callee has changed registers, but has popped nothing yet. */
static void stop_in_call(const struct search *search, struct path *path,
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

	while (!path->is_impossible && decode(search, path->address, &step)) {
		search->popped = step.popped;
		if (leaves_function(search, instruction))
			return true;
		if (instruction_jumps(instruction) &&
		    !is_new(&search->followed, instruction->address))
			return false;
		if (instruction_jumps(instruction) && instruction->target &&
		    !may_be_untaken(search->index, instruction))
			add_pending(pending, path, &step, instruction->target);
		for (size_t position = 0;
		     instruction->control == CONTROL_INDIRECT &&
		     (target = code_next_case(search->index, instruction->address, &position));)
			add_pending(pending, path, &step, target);
		if (!runs_on(search, instruction))
			return false;
		run(search, path, &step, end_of(instruction));
	}
	return false;
}

/* Looks for a path from the address to a return or a tail call. */
static bool follow(struct search *search, uint64_t address, struct caller *caller)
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

/* Runs from a source to the address. */
static bool replay(struct search *search, size_t index, struct path *path)
{
	struct micro_ops step;

	path_begin(path, search->arch, search->sources[index].address);
	for (; decode(search, path->address, &step); index = search->sources[index].next) {
		if (index) {
			run(search, path, &step,
			    search->sources[search->sources[index].next].address);
			continue;
		}
		if (search->in_probe_loop)
			path_forget_stack_pointer(path);
		if (search->is_return)
			stop_in_call(search, path, &step);
		return true;
	}
	return false;
}

/* Runs on without branching, into the next call. Returns false if there is none. */
static bool run_to_call(struct search *search, struct path *path)
{
	struct micro_ops step;
	const struct instruction *instruction = &step.instruction;

	for (int i = 0; i < LOOK_AHEAD_LIMIT && decode(search, path->address, &step); i++) {
		bool jumps = instruction->control == CONTROL_JUMP;

		if (instruction->control == CONTROL_CALL) {
			stop_in_call(search, path, &step);
			return true;
		}
		path_run(path, &step, jumps ? instruction->target : end_of(instruction));
		if (!jumps && !runs_on(search, instruction))
			break;
	}
	return false;
}

/* On i386 a callee may pop an argument. That shows only at the next call. */
static bool has_kept_alignment(struct search *search, struct path path, const struct caller *caller)
{
	if (search->arch->word_size == sizeof(uint32_t) && path.aligned_top.kind == PATH_SUM) {
		if (!search->is_return && !run_to_call(search, &path))
			return false;
		path_require_alignment(&path);
	}
	return caller_fits_calls(&path, caller);
}

/* Takes the caller at a source to the address. */
static enum flow_result carry(struct search *search, const struct path *path, struct caller *caller)
{
	bool fits = has_kept_alignment(search, *path, caller);

	if (caller_to_end(path, caller))
		return fits ? FLOW_HAS_CALLER : FLOW_UNKNOWN;

	struct path_term top = caller->registers[path->arch->dwarf_stack_pointer];
	bool has_no_frame = top.kind == PATH_SUM && top.base == path->arch->dwarf_stack_pointer &&
			    top.offset <= 0;

	/* After clone(), the new thread drops the return address, which is on another stack. */
	return has_no_frame && path->has_trapped && !path->is_impossible ? FLOW_OUTERMOST
									 : FLOW_UNKNOWN;
}

/* The proof may still be ahead of the path. */
static bool began_at_entry(struct search *search, struct path path, const struct caller *caller)
{
	if (!path.has_prologue && !search->is_return)
		run_to_call(search, &path);
	return path.has_prologue && caller_fits_calls(&path, caller);
}

static enum flow_result from_entry(struct search *search, size_t index, bool is_guess,
				   struct caller *caller)
{
	struct path path;

	caller_at_entry(search->arch, caller);
	if (!replay(search, index, &path))
		return FLOW_UNKNOWN;
	is_guess &= !(code_marks(search->index, search->sources[index].address) & CODE_POINTED_TO);
	return !is_guess || began_at_entry(search, path, caller) ? carry(search, &path, caller)
								 : FLOW_UNKNOWN;
}

static void add_source(struct search *search, uint64_t address, size_t next)
{
	if (is_new(&search->reached, address))
		APPEND(search->sources, search->source_count, (struct source){ address, next });
}

/* Returns whether a function may begin here. */
static bool add_sources(struct search *search, size_t index)
{
	uint64_t address = search->sources[index].address, jump;
	struct micro_ops before;
	bool has_before = decode(search, code_before(search->index, address), &before) &&
			  end_of(&before.instruction) == address;
	bool is_run_into = has_before && runs_on(search, &before.instruction);

	if (is_run_into)
		add_source(search, before.instruction.address, index);
	for (size_t i = 0; (jump = code_jump_to(search->index, address, i)); i++)
		add_source(search, jump, index);
	if (has_symbol(search->index, address))
		return false;

	/* On i386, an argument that the callee has popped would pass for a return address. */
	return code_marks(search->index, address) & CODE_POINTED_TO ||
	       (has_before && before.instruction.control == CONTROL_CALL
			? search->arch->word_size == sizeof(uint64_t)
			: !is_run_into);
}

/* Goes back from the address to the function's entry, or to a branch that leads to a return. */
static enum flow_result retrace(struct search *search, struct caller *caller)
{
	size_t guesses[ENTRY_GUESS_LIMIT], guess_count = 0;
	enum flow_result result = FLOW_UNKNOWN;
	struct micro_ops step;
	struct path path;

	for (size_t i = 0; !result && i < search->source_count &&
			   decode(search, search->sources[i].address, &step);
	     i++) {
		uint64_t address = step.instruction.address;

		if (starts_program(search->index, address))
			return FLOW_OUTERMOST;
		if (starts_function(search->index, address)) {
			result = from_entry(search, i, false, caller);
			continue;
		}
		if (!search->wants_entry && step.instruction.control == CONTROL_BRANCH &&
		    follow(search, address, caller) && replay(search, i, &path))
			result = carry(search, &path, caller);
		if (add_sources(search, i) && guess_count < ENTRY_GUESS_LIMIT)
			guesses[guess_count++] = i;
	}
	for (size_t i = 0; !result && i < guess_count; i++)
		result = from_entry(search, guesses[i], true, caller);
	return result;
}

/* Within it, the stack pointer says nothing of the frame. */
static bool is_in_probe_loop(struct search *search, uint64_t address)
{
	uint8_t stack = search->arch->dwarf_stack_pointer;
	struct micro_ops step;
	struct path path;

	path_begin(&path, search->arch, address);
	for (int i = 0; i < PROBE_LOOP_LIMIT && decode(search, path.address, &step); i++) {
		path_run(&path, &step,
			 step.instruction.control == CONTROL_BRANCH ? step.instruction.target
								    : end_of(&step.instruction));
		if (path.address == address)
			return path.registers[stack].offset;
	}
	return false;
}

static enum flow_result find_caller(struct search *search, uint64_t address, struct caller *caller)
{
	search->budget = FORWARD_BUDGET;
	search->in_probe_loop = is_in_probe_loop(search, address);
	add_source(search, address, 0);
	if (!search->wants_entry && !starts_function(search->index, address) &&
	    follow(search, address, caller))
		return FLOW_HAS_CALLER;
	search->budget = SEARCH_BUDGET;
	return retrace(search, caller);
}

static enum flow_result search_from(struct binary *binary, uint64_t address, bool is_return,
				    bool wants_entry, struct caller *caller)
{
	const struct code_index *index =
		binary_has_known_arch(binary) ? code_index_at(binary, address - is_return) : NULL;
	enum flow_result result = FLOW_UNKNOWN;
	struct instruction call;

	if (!index)
		return FLOW_UNKNOWN;
	if (is_return) {
		if (!instruction_at(binary, code_before(index, address), &call) ||
		    call.control != CONTROL_CALL || end_of(&call) != address)
			return FLOW_UNKNOWN;
		address = call.address;
	}
	for (enum leniency leniency = 0; leniency < LENIENCY_COUNT && !result; leniency++) {
		struct search search = {
			binary,	  binary_arch(binary),	  index,
			leniency, .is_return = is_return, .wants_entry = wants_entry
		};

		result = find_caller(&search, address, caller);
		end_search(&search);
	}
	return result;
}

enum flow_result flow_find_caller(struct binary *binary, uint64_t address, bool is_return,
				  struct caller *caller)
{
	return search_from(binary, address, is_return, false, caller);
}

bool flow_sets_frame_pointer(struct binary *binary, uint64_t address, bool is_return)
{
	const struct arch *arch = binary_arch(binary);
	struct caller caller;

	return search_from(binary, address, is_return, true, &caller) == FLOW_HAS_CALLER &&
	       caller.registers[arch->dwarf_stack_pointer].base == arch->dwarf_frame_pointer;
}
