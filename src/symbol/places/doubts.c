#include "symbol/places/doubts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbol/places/function_name.h"
#include "symbol/places/line_check.h"
#include "symbol/places/merged_code.h"

static uint64_t total_of(const struct passes *passes)
{
	uint64_t total = 0;

	for (size_t i = 0; i < passes->count; i++)
		total += passes->items[i].count;
	return total;
}

static enum onset onset_of(const struct passes *passes)
{
	enum onset onset = passes->count ? ONSET_EFFECT : ONSET_NO_CODE;

	for (size_t i = 0; i < passes->count; i++) {
		const struct instruction *first = passes->items[i].effect;

		onset = MIN(onset,
			    !first ? ONSET_VALUES
			    : first->control == CONTROL_BRANCH || first->control == CONTROL_INDIRECT
				    ? ONSET_BRANCH
				    : ONSET_EFFECT);
	}
	return onset;
}

static void check_merging(struct line_check *check, const struct passes *passes)
{
	const struct body *body = check->steps->body;

	if (!body->is_go && !body->marks_statements && passes->count && passes->items->effect &&
	    check->copy != body->instances && find_merged_twin(body, passes->items->effect))
		doubt_line(check, DOUBT_MERGED, 0);
}

/* The compiler may copy a mark to before a jump, and keep the one to which that leads. */
static void check_repeats(struct line_check *check, const struct passes *passes)
{
	const struct pass *end = passes->items + passes->count;

	for (const struct pass *pass = passes->items; passes->count > 1 && pass < end; pass++) {
		const struct flow_node *node = pass->node;

		while (flow_after(node))
			node = flow_after(node);
		if (!node->out || node->out->next_out || node->out->goes_back)
			continue;
		for (node = node->out->to; node; node = flow_after(node)) {
			for (const struct pass *other = passes->items; other < end; other++) {
				if (other->node == node && !other->back_jump_count)
					doubt_line(check, DOUBT_COPIED, 0);
			}
		}
	}
}

static void check_search(struct line_check *check, const struct passes *passes)
{
	check_repeats(check, passes);
	check_merging(check, passes);
	if (passes->overlap || passes->repeat)
		doubt_line(check, DOUBT_COPIED, 0);
	if (passes->heads_loop)
		doubt_line(check, DOUBT_LOOP, 0);
}

/* On the paths that return, if there are any. */
static bool has_effects(struct steps *steps)
{
	bool returns = false;

	for (const struct flow_node *node = steps->body->flow.nodes; node->instruction; node++) {
		if (steps_line_at(steps, node) <= 0 || !node->count)
			continue;
		if (node->instruction->control != CONTROL_BRANCH &&
		    body_has_effect(steps->body, node))
			return true;
		returns = true;
	}
	return !returns;
}

/* The start of an inlined call is bypassed if the line that calls it is. */
static void check_call(const struct line_check *inner)
{
	struct body *body = inner->steps->body;
	const struct instance *caller = body_caller(body, inner->copy);
	const struct source_position *call = &body->nestings[inner->copy - body->instances].call;

	if (caller && !has_effects(inner->steps))
		add_doubt(inner->sites, inner->copy, DOUBT_NO_EFFECT, 0);
	if (!caller || !call->line)
		return;

	struct steps steps = steps_of(body, caller, call->file);
	struct line_check check = { inner->sites,     inner->copy,  &steps,
				    call->line,	      inner->onset, column_of(&steps, call->line),
				    all_moves(&steps) };

	check_bypasses(&check);
	free(check.moves.items);
	steps_free(&steps);
}

/* LLVM gives the last line only to the returns that are neither tail calls nor copies. */
static bool is_closing_line(const struct line_check *check)
{
	const struct body *body = check->steps->body;

	for (size_t i = 0; i < body->code.count; i++) {
		if (check->steps->lines[i] > check->line)
			return false;
	}
	return !body->is_go && !check->steps->are_marks && check->copy == body->instances;
}

static bool comes_first(const struct line_check *check)
{
	FOR_EACH_MOVE (move, &check->moves) {
		if (move->from->line <= check->copy->declaration.line &&
		    move->to->line == check->line)
			return true;
	}
	FOR_EACH_STEP (step, check->steps) {
		if (step->line != LINE_OUTSIDE && step->line < check->line)
			return false;
	}
	return true;
}

void add_line_doubts(struct sites *sites, struct steps *steps, int line,
		     const struct passes *passes)
{
	const struct body *body = steps->body;

	if (!body->is_optimised || !passes->count)
		return;

	struct passes code =
		steps->are_marks ? find_unmarked_passes(steps, line) : (struct passes){ 0 };
	struct line_check check = { sites,
				    steps->instance,
				    steps,
				    line,
				    onset_of(steps->are_marks ? &code : passes),
				    column_of(steps, line),
				    all_moves(steps) };
	bool runs_once = steps->instance == body->instances && body->flow.entry &&
			 total_of(passes) == body->flow.entry->count;

	check_search(&check, passes);
	for (size_t i = 0; i < passes->count; i++)
		check_pass(&check, &passes->items[i], passes->count);
	if (runs_once) {
		add_entry_doubts(sites, steps->body);
	} else {
		if (is_closing_line(&check))
			doubt_line(&check, DOUBT_BYPASSED, 0);
		check_bypasses(&check);
		check_switches(&check);
	}
	if (comes_first(&check))
		check_call(&check);
	passes_free(&code);
	free(check.moves.items);
}

void add_call_doubts(struct sites *sites, struct steps *steps, const struct passes *passes)
{
	struct line_check check = { sites, steps->instance, steps, .onset = onset_of(passes) };

	if (!steps->body->is_optimised)
		return;
	check_search(&check, passes);
	if (passes->count > 1)
		doubt_line(&check, DOUBT_COPIED, 0);
	check_call(&check);
}

void add_entry_mark_doubts(struct sites *sites, struct steps *steps)
{
	struct passes code = find_unmarked_passes(steps, WHOLE_COPY);
	struct line_check check = { sites, steps->instance, steps, .onset = onset_of(&code),
				    .moves = all_moves(steps) };
	int declared = steps->instance->declaration.line;
	struct passes marked =
		steps->are_marks ? find_passes(steps, declared) : (struct passes){ 0 };

	FOR_EACH_MOVE (move, &check.moves) {
		if (steps->are_marks && move->from->line == LINE_OUTSIDE &&
		    move->to->line > declared)
			doubt_line(&check, DOUBT_BYPASSED, 0);
	}
	check_repeats(&check, &marked);
	passes_free(&marked);
	if (code.overlap)
		doubt_line(&check, DOUBT_COPIED, 0);
	if (steps->body->is_optimised)
		check_call(&check);
	free(check.moves.items);
	passes_free(&code);
}

static bool calls_itself(const struct body *body)
{
	for (size_t i = 0; i < body->code.count; i++) {
		if (body->code.instructions[i].control == CONTROL_CALL &&
		    body->code.instructions[i].target == body->instances->address)
			return true;
	}
	return false;
}

/* A last call of a function by itself becomes a jump back to its first statement. */
void add_entry_doubts(struct sites *sites, struct body *body)
{
	const struct instance *own = body->instances;

	if (!body->is_optimised || body->is_go || !calls_itself(body))
		return;

	struct steps steps = steps_of(body, own, own->declaration.file);
	int first = first_line_of(&steps);
	bool loops = false;

	FOR_EACH_STEP (step, &steps)
		loops |= first && step->line == first && step->node->loop;
	if (loops)
		add_doubt(sites, own, DOUBT_RECURSION, 0);
	steps_free(&steps);
}

void add_vanishing_doubt(struct sites *sites, struct binary *binary,
			 const struct function *function)
{
	for (size_t i = 0; i < function->count; i++) {
		if (function->instances[i].length != 1 ||
		    entry_language(function->instances[i].path) == LANGUAGE_GO)
			return;
	}

	uint64_t inlining =
		function->count == 1 ? entry_number(function->instances->path, DW_AT_inline, 0) : 0;

	if (inlining != DW_INL_inlined && inlining != DW_INL_declared_inlined)
		return;

	const struct symbol *symbol = binary_symbol_at(binary, function->instances->address);

	/* gcc says the same of a function that it has cloned. */
	if (symbol && !strchr(symbol->name, '.'))
		add_doubt(sites, function->instances, DOUBT_VANISHED, 0);
}

/* A copy that lacks the test with which the others begin may be left only of the calls that pass
 * it. */
void add_late_start_doubts(struct sites *sites, const struct function *function,
			   const int *first_lines)
{
	int first = INT32_MAX;

	for (size_t i = 0; i < function->count; i++)
		first = MIN(first, first_lines[i] ?: INT32_MAX);
	for (size_t i = 0; i < function->count; i++) {
		if (first_lines[i] > first)
			add_doubt(sites, &function->instances[i], DOUBT_BYPASSED, 0);
	}
}

static bool is_second_half(struct binary *binary, const struct instance *instance)
{
	const struct symbol *symbol = binary_symbol_at(binary, instance->address);

	return instance->length > 1 ? is_rejoined_part(instance)
				    : symbol && name_is_continuation(symbol->name);
}

static bool has_site(const struct sites *sites, size_t first, const struct instance *instance)
{
	for (size_t i = first; i < sites->count; i++) {
		Dwarf_Die *function = site_function(&sites->items[i]);

		if (function && function->addr == instance_entry(instance)->addr)
			return true;
	}
	return false;
}

/* Of a function that gcc has split, each half lacks the other's lines. */
void add_missing_line_doubts(struct sites *sites, size_t first, struct binary *binary,
			     const struct function *copies)
{
	const struct instance *end = copies->instances + copies->count;
	bool in_second_half = false;

	for (const struct instance *copy = copies->instances; copy < end; copy++)
		in_second_half |= has_site(sites, first, copy) && is_second_half(binary, copy);
	for (const struct instance *copy = copies->instances; copy < end; copy++) {
		if (!has_site(sites, first, copy) && is_second_half(binary, copy) == in_second_half)
			add_doubt(sites, copy, DOUBT_MISSING, 0);
	}
}
