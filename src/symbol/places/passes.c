#include "symbol/places/passes.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

enum role {
	ROLE_NEUTRAL, /* of no line, or of a callee */
	ROLE_OWN,
	ROLE_FOREIGN
};

struct note {
	enum role role;
	struct source_position position;
	bool starts_row;
	bool restarts; /* whatever came before, a new pass begins from here */
	bool in_own_loop;
	bool first;
};

struct search {
	const struct code *code;
	uint64_t entry;
	struct note *notes; /* one for each instruction */
	bool of_line;
};

static bool is_in_callee(const struct body *body, const struct instance *instance, uint64_t address)
{
	for (const struct instance *callee = body->instances;
	     callee < body->instances + body->instance_count; callee++) {
		if (callee->length > instance->length &&
		    callee->path[instance->length - 1].addr == instance_entry(instance)->addr &&
		    dwarf_haspc(instance_entry(callee), address) > 0)
			return true;
	}
	return false;
}

static enum role role_of(const struct body *body, const struct instance *instance, size_t index,
			 const struct source_position *wanted)
{
	const struct instruction *instruction = &body->code.instructions[index];
	const struct source_position *position = &body->instruction_rows[index].position;

	if (!position->line || instruction->control == CONTROL_PADDING)
		return ROLE_NEUTRAL;
	if (dwarf_haspc(instance_entry(instance), instruction->address) <= 0)
		return ROLE_FOREIGN;
	if (!wanted->file)
		return ROLE_OWN;
	if (!same_source_file(position->file, wanted->file) ||
	    is_in_callee(body, instance, instruction->address))
		return ROLE_NEUTRAL;
	return position->line == wanted->line ? ROLE_OWN : ROLE_FOREIGN;
}

/* Each turn of another's loop is a new pass; those of its own loop are not. */
static void restart_at_loops(struct search *search)
{
	const struct code *code = search->code;

	for (size_t end = 0; end < code->count; end++) {
		const struct instruction *jump = &code->instructions[end];
		const struct instruction *head = code_at(code, jump->target);
		bool has[ROLE_FOREIGN + 1] = { 0 };

		if (!head || head > jump || jump->control == CONTROL_CALL ||
		    (search->of_line && search->notes[end].role == ROLE_OWN))
			continue;
		for (size_t i = head - code->instructions; i <= end; i++)
			has[search->notes[i].role] = true;
		if (!has[ROLE_OWN] || !code_leads_to(code, head, jump))
			continue;
		search->notes[head - code->instructions].restarts |= has[ROLE_FOREIGN];
		for (size_t i = head - code->instructions; i <= end && !has[ROLE_FOREIGN]; i++)
			search->notes[i].in_own_loop = true;
	}
}

static void find_firsts(struct search *search)
{
	const struct code *code = search->code;
	struct flow_mark *marks = allocate(2 * code->count + 1, sizeof(*marks));
	size_t count = 0;

	for (size_t i = 0; i < code->count; i++) {
		if (search->notes[i].restarts)
			marks[count++] =
				(struct flow_mark){ code->instructions[i].address, .ends = true };
		if (search->notes[i].role == ROLE_OWN)
			marks[count++] = (struct flow_mark){ code->instructions[i].address,
							     .owner = &search->notes[i] };
	}
	code_find_first_marks(code, search->entry, marks, count, false);
	for (size_t i = 0; i < count; i++) {
		if (marks[i].owner)
			((struct note *)marks[i].owner)->first = marks[i].first;
	}
	free(marks);
}

static bool is_copy(const struct search *search, size_t a, size_t b)
{
	const struct instruction *instructions = search->code->instructions;

	return search->notes[a].role == search->notes[b].role && search->notes[b].starts_row &&
	       instructions[a].mnemonic == instructions[b].mnemonic &&
	       same_position(&search->notes[a].position, &search->notes[b].position);
}

static bool has_position_between(const struct search *search, size_t index, size_t start,
				 size_t end)
{
	for (size_t i = start; i < MIN(end, search->code->count); i++) {
		if (same_position(&search->notes[i].position, &search->notes[index].position))
			return true;
	}
	return false;
}

/*
 * Whether most of what is between two instructions is also before the first, or after the second.
 */
static bool others_repeat(const struct search *search, size_t first, size_t second)
{
	size_t reach = second - first + 1, rows = 0, repeated = 0;

	for (size_t i = first + 1; i < second; i++) {
		const struct note *note = &search->notes[i];

		if (!note->starts_row || !note->position.line ||
		    (search->of_line && note->role == ROLE_OWN) ||
		    same_position(&note->position, &search->notes[first].position))
			continue;
		rows++;
		repeated += has_position_between(search, i, first - MIN(first, reach), first) ||
			    has_position_between(search, i, second + 1, second + reach + 1);
	}
	return rows && 4 * repeated >= 3 * rows;
}

/* An unrolled loop repeats the first instruction of a pass, and what lies around it. */
static void add_copies(struct search *search)
{
	for (size_t first = 0; first < search->code->count; first++) {
		for (size_t i = first + 1; search->notes[first].first && i < search->code->count;
		     i++) {
			if (!is_copy(search, first, i))
				continue;
			if (!search->notes[i].in_own_loop && others_repeat(search, first, i))
				search->notes[i].first = search->notes[i].restarts = true;
			break;
		}
	}
}

/*
 * A path may join in the middle of a pass. If no other can leave before, the later site has both.
 */
static bool runs_into_another(const struct search *search, size_t index)
{
	const struct code *code = search->code;
	const struct instruction *at = &code->instructions[index];

	for (size_t steps = 0; steps < code->count; steps++) {
		if (at->control == CONTROL_JUMP)
			at = code_at(code, at->target);
		else
			at = at->control <= CONTROL_CALL ? code_at(code, at->address + at->length)
							 : NULL;
		if (!at || search->notes[at - code->instructions].restarts)
			return false;
		if (search->notes[at - code->instructions].first)
			return at != &code->instructions[index];
	}
	return false;
}

struct passes find_passes(const struct body *body, const struct instance *instance,
			  const char *file, int line)
{
	struct search search = { &body->code, body->instances->address,
				 allocate(body->code.count + 1, sizeof(struct note)), file };
	struct passes passes = { 0 };

	for (size_t i = 0; i < body->code.count; i++)
		search.notes[i] = (struct note){
			role_of(body, instance, i, &(struct source_position){ file, line }),
			body->instruction_rows[i].position,
			body->instruction_rows[i].address == body->code.instructions[i].address,
		};
	restart_at_loops(&search);
	find_firsts(&search);
	add_copies(&search);
	for (size_t i = 0; i < body->code.count; i++) {
		if (!search.notes[i].first || runs_into_another(&search, i))
			continue;
		APPEND(passes.addresses, passes.count, body->code.instructions[i].address);
		passes.in_own_loop |= search.notes[i].in_own_loop;
	}
	free(search.notes);
	return passes;
}
