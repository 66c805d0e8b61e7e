#include "symbol/unwind/flow.h"

#include "base/memory.h"
#include "symbol/unwind/search.h"

/* In instructions. */
#define FORWARD_BUDGET 3000
#define SEARCH_BUDGET 30000
#define GUESS_BUDGET 5000
#define LOOK_AHEAD_LIMIT 200
#define PROBE_LOOP_LIMIT 6

/* Runs from a source to the address. */
static bool replay(struct search *search, size_t index, struct path *path)
{
	struct micro_ops step;

	path_begin(path, search->arch, search->sources[index].address);
	for (; search_decode(search, path->address, &step); index = search->sources[index].next) {
		if (index) {
			search_run(search, path, &step,
				   search->sources[search->sources[index].next].address);
			continue;
		}
		if (search->in_probe_loop)
			path_forget_stack_pointer(path);
		if (search->is_return)
			search_stop_in_call(search, path, &step);
		return true;
	}
	return false;
}

/* Runs on without branching, into the next call. Returns false if there is none. */
static bool run_to_call(struct search *search, struct path *path)
{
	struct micro_ops step;
	const struct instruction *instruction = &step.instruction;

	for (int i = 0; i < LOOK_AHEAD_LIMIT && search_decode(search, path->address, &step); i++) {
		bool jumps = instruction->control == CONTROL_JUMP;

		if (instruction->control == CONTROL_CALL) {
			search_stop_in_call(search, path, &step);
			return true;
		}
		path_run(path, &step, jumps ? instruction->target : end_of(instruction));
		if (!jumps && !search_runs_on(search, instruction))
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
	if (search_visit(&search->reached, address))
		APPEND(search->sources, search->source_count, (struct source){ address, next });
}

static enum likelihood add_sources(struct search *search, size_t index)
{
	uint64_t address = search->sources[index].address, jump;
	struct micro_ops before;
	bool has_before = search_decode(search, code_before(search->index, address), &before) &&
			  end_of(&before.instruction) == address;
	bool is_run_into = has_before && search_runs_on(search, &before.instruction);

	if (is_run_into)
		add_source(search, before.instruction.address, index);
	for (size_t i = 0; (jump = code_jump_to(search->index, address, i)); i++)
		add_source(search, jump, index);
	if (has_symbol(search->index, address))
		return UNLIKELY;
	if (code_marks(search->index, address) & CODE_POINTED_TO)
		return LIKELY;
	if (!has_before || before.instruction.control != CONTROL_CALL)
		return is_run_into ? UNLIKELY : LIKELY;

	/* On i386, an argument that the callee has popped would pass for a return address. */
	return search->arch->word_size == sizeof(uint64_t) ? POSSIBLE : UNLIKELY;
}

static enum flow_result guess_entry(struct search *search, enum likelihood likelihood,
				    struct caller *caller)
{
	enum flow_result result = FLOW_UNKNOWN;

	search->budget = GUESS_BUDGET;
	for (size_t i = 0; !result && i < search->source_count && search->budget > 0; i++) {
		if (search->sources[i].as_entry == likelihood)
			result = from_entry(search, i, true, caller);
	}
	return result;
}

/* Goes back from the address to the function's entry, or to a branch that leads to a return. */
static enum flow_result retrace(struct search *search, struct caller *caller)
{
	enum flow_result result = FLOW_UNKNOWN;
	struct micro_ops step;
	struct path path;

	for (size_t i = 0; !result && i < search->source_count &&
			   search_decode(search, search->sources[i].address, &step);
	     i++) {
		uint64_t address = step.instruction.address;

		if (starts_program(search->index, address))
			return FLOW_OUTERMOST;
		if (starts_function(search->index, address)) {
			result = from_entry(search, i, false, caller);
			continue;
		}
		if (!search->wants_entry && step.instruction.control == CONTROL_BRANCH &&
		    search_forward(search, address, caller) && replay(search, i, &path))
			result = carry(search, &path, caller);

		enum likelihood as_entry = add_sources(search, i);

		search->sources[i].as_entry = as_entry;
	}
	return result ?: guess_entry(search, LIKELY, caller) ?: guess_entry(search, POSSIBLE, caller);
}

/* Within it, the stack pointer says nothing of the frame. */
static bool is_in_probe_loop(struct search *search, uint64_t address)
{
	uint8_t stack = search->arch->dwarf_stack_pointer;
	struct micro_ops step;
	struct path path;

	path_begin(&path, search->arch, address);
	for (int i = 0; i < PROBE_LOOP_LIMIT && search_decode(search, path.address, &step); i++) {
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
	    search_forward(search, address, caller))
		return FLOW_HAS_CALLER;
	search->budget = SEARCH_BUDGET;
	return retrace(search, caller);
}

static enum flow_result search_in(const struct code_index *index, uint64_t address, bool is_return,
				  bool wants_entry, struct caller *caller)
{
	struct binary *binary = index->binary;
	enum flow_result result = FLOW_UNKNOWN;
	struct instruction call;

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
		search_free(&search);
	}
	return result;
}

static enum flow_result search_from(struct binary *binary, uint64_t address, bool is_return,
				    bool wants_entry, struct caller *caller)
{
	const struct code_index *tried = NULL;
	enum flow_result result = FLOW_UNKNOWN;

	for (enum code_reach reach = 0;
	     reach < REACH_COUNT && !result && binary_has_known_arch(binary); reach++) {
		const struct code_index *index = code_index_at(binary, address - is_return, reach);

		if (index && index != tried)
			result = search_in(index, address, is_return, wants_entry, caller);
		tried = index;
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
