#include "symbol/values/register_use.h"

#include <sys/param.h>

#include "symbol/code/exits.h"

#define INSTRUCTION_BUDGET 400
#define BRANCH_LIMIT 8
#define CALLER_LIMIT 16

/* A function that only its own unit knows has its callers nearby. */
#define CALLER_DISTANCE (512 << 10)

struct search {
	struct binary *binary;
	const struct arch *arch;
	struct register_use use;
	int budget;
};

/* A function that is called may read its arguments, and leaves nothing in the others. */
static void follow(struct search *search, uint64_t address, register_set live, int branches,
		   bool in_callee)
{
	register_set arguments = search->arch->call_registers->arguments;
	struct instruction next;

	while ((live &= ~search->use.read) && --search->budget >= 0 &&
	       instruction_at(search->binary, address, &next)) {
		struct effect effect = search->arch->effect_at(search->binary, address);

		search->use.read |= live & effect.used;
		live &= ~effect.changed;
		address += next.length;
		if (next.control == CONTROL_STOP || (next.control == CONTROL_RETURN && in_callee))
			return;
		if (next.control == CONTROL_CALL) {
			live &= arguments;
			in_callee = true;
		}
		if (next.control == CONTROL_BRANCH && branches == BRANCH_LIMIT)
			break;
		if (next.control == CONTROL_BRANCH)
			follow(search, next.target, live, ++branches, in_callee);
		else if (next.control >= CONTROL_CALL && !(address = next.target))
			break;
	}
	search->use.unsure |= live;
}

static struct register_use use_from(struct binary *binary, uint64_t address, register_set wanted,
				    bool is_entry)
{
	struct search search = { binary, binary_arch(binary), .budget = INSTRUCTION_BUDGET };

	follow(&search, address, wanted, 0, is_entry);
	search.use.unsure &= ~search.use.read;
	return search.use;
}

struct register_use argument_use_of(struct binary *binary, uint64_t entry)
{
	const struct call_registers *registers = binary_arch(binary)->call_registers;

	return registers ? use_from(binary, entry, registers->arguments, true)
			 : (struct register_use){ 0 };
}

struct writes {
	struct binary *binary;
	register_set all;
	register_set unread; /* since the last jump or call */
	register_set returned;
};

static void note_writes(void *context, const struct instruction *instruction)
{
	struct writes *writes = context;
	struct effect effect =
		binary_arch(writes->binary)->effect_at(writes->binary, instruction->address);
	register_set changed = effect.changed & ~REGISTER_BIT(NO_REGISTER);
	struct code_range own;

	writes->all |= changed;
	writes->unread &= ~(effect.used | changed);
	/* A pop may only drop a word, and a division writes a register that nobody wants. */
	if (!(changed & (changed - 1)))
		writes->unread |= changed;
	if (instruction->control == CONTROL_RETURN)
		writes->returned |= writes->unread;
	if (instruction->control < CONTROL_CALL)
		return;
	writes->unread = 0;
	if (instruction->control == CONTROL_CALL ||
	    (instruction_jumps(instruction) &&
	     !(code_range_at(writes->binary, instruction->address, &own) &&
	       range_holds(own, instruction->target))))
		writes->all = ~(register_set)0;
}

/* The code of the function's segment around it. */
static const u8 *code_around(struct binary *binary, uint64_t entry, struct code_range *range)
{
	size_t after, size, before = 0;
	const u8 *code = binary_bytes(binary, entry, &after);

	if (!code)
		return NULL;
	for (size_t more = CALLER_DISTANCE / 2; more; more /= 2) {
		if (before + more <= entry &&
		    binary_bytes(binary, entry - before - more, &size) == code - before - more)
			before += more;
	}
	*range = (struct code_range){ entry - before, entry + MIN(after, CALLER_DISTANCE) };
	return code - before;
}

struct result_use result_use_of(struct binary *binary, uint64_t entry)
{
	const struct arch *arch = binary_arch(binary);
	register_set results = REGISTER_BIT(arch->call_registers->results[0]) |
			       REGISTER_BIT(arch->call_registers->results[1]) |
			       (register_set)3 << FIRST_VECTOR;
	struct writes writes = { binary };
	struct code_range range;
	const u8 *code = code_around(binary, entry, &range);

	visit_function_code(binary, entry, note_writes, &writes);

	struct result_use use = { 0, results, writes.returned & results, results & ~writes.all };

	for (int i = 0; code && i < CALLER_LIMIT; i++) {
		uint64_t after = arch->find_call(code, range, entry);

		if (!after)
			break;

		struct register_use caller = use_from(binary, after, results, false);

		use.has_callers = true;
		use.read |= caller.read;
		use.ignored &= ~caller.unsure;
		code += after - range.start;
		range.start = after;
	}
	use.ignored = use.has_callers ? use.ignored & ~use.read : 0;
	return use;
}
