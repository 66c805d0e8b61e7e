/* Finds signs that the code at one of a line's sites is not that line's alone. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "symbol/places/line_check.h"

/* The first of the statements that run as often as a marked one, one after the other. */
static const struct step *first_of_sequence(const struct line_check *check, const struct pass *pass)
{
	const struct step *first = pass->step;

	FOR_EACH_STEP (step, check->steps) {
		if (pass->count && step->node->count == pass->count && !step->before_label &&
		    step->line > check->steps->instance->declaration.line &&
		    step->line < first->line && step->column == check->column)
			first = step;
	}
	return first;
}

/* Whether a move comes out of another block, past the statement that opens or precedes this one. */
static bool enters_from_aside(const struct line_check *check, const struct move *move)
{
	int from = MAX(move->from->line, check->steps->instance->declaration.line);
	int column = column_of(check->steps, move->from->line);
	bool follows =
		column == check->column || (column > check->column && check->onset != ONSET_EFFECT);

	FOR_EACH_STEP (step, check->steps) {
		if (step->line > from && step->line < move->to->line &&
		    (step->column == check->column
			     ? follows
			     : step->column < check->column && check->onset != ONSET_BRANCH))
			return true;
	}
	return false;
}

/* The line of a statement around this one that runs just as often, so that its test is gone; or 0.
 */
static int find_idle_header(const struct line_check *check, const struct pass *pass)
{
	if (!pass->count ||
	    check->onset >= (check->copy->length == 1 ? ONSET_EFFECT : ONSET_BRANCH))
		return 0;
	FOR_EACH_STEP (step, check->steps) {
		if (step->node->count == pass->count && !step->before_label &&
		    step->line > check->copy->declaration.line + 1 && step->line < check->line &&
		    step->column < check->column && step->column > 1 &&
		    column_of(check->steps, step->line) == step->column)
			return step->line;
	}
	return 0;
}

/* Equal code of several lines is often kept once, under one of them. */
static void check_marked_pass(struct line_check *check, const struct pass *pass)
{
	struct moves moves = { 0 };

	add_moves_to(&moves, check->steps, first_of_sequence(check, pass));
	FOR_EACH_MOVE (move, &moves) {
		if (move->goes_back)
			continue;
		if (move->from->line == check->line)
			doubt_line(check, DOUBT_COPIED, 0);
		else if (move->from->line > move->to->line || enters_from_aside(check, move))
			doubt_line(check, DOUBT_SHARED, move->from->line);
	}
	free(moves.items);

	int header = find_idle_header(check, pass);

	if (header || pass->back_jump_count)
		doubt_line(check, DOUBT_SHARED, header);
}

static size_t count_twins(const struct line_check *check, const struct step *own)
{
	const struct instruction *first = own->node->instruction;
	const struct body *body = check->steps->body;
	size_t count = 0;

	FOR_EACH_STEP (step, check->steps) {
		const struct instruction *other = step->node->instruction;

		count += step->line == own->line && step->column == own->column &&
			 same_position(
				 &body->instruction_rows[step->node - body->flow.nodes].position,
				 &body->instruction_rows[own->node - body->flow.nodes].position) &&
			 other->mnemonic == first->mnemonic &&
			 (other->control != CONTROL_CALL || other->target == first->target);
	}
	return count;
}

/*
 * Go gives a copy or a reload of a value the line that made it. It also puts the write barriers of
 * several lines in one block, which runs only during a collection.
 */
static bool is_go_bookkeeping(const struct line_check *check, const struct pass *pass)
{
	struct binary *binary = check->steps->body->binary;
	const struct instruction *first = pass->node->instruction;

	if (check->onset == ONSET_VALUES)
		return instruction_jumps(first) ||
		       binary_arch(binary)->effect_at(binary, first->address).base == STACK_POINTER;
	for (const struct flow_node *node = pass->node; (node = flow_before(node));) {
		const struct symbol *callee =
			node->instruction->target
				? binary_symbol_at(binary, node->instruction->target)
				: NULL;

		if (callee && starts_with(callee->name, "runtime.gcWriteBarrier"))
			return true;
	}
	return false;
}

/* What only computes values may have been put off until they are needed, or be done in advance. */
static void check_unmarked_pass(struct line_check *check, const struct pass *pass,
				size_t pass_count)
{
	struct step start = { pass->node };
	const struct flow_node *end = pass->node;
	struct moves moves = { 0 };

	while (flow_before(start.node))
		start.node = flow_before(start.node);
	while (flow_after(end))
		end = flow_after(end);
	add_moves_to(&moves, check->steps, &start);
	FOR_EACH_MOVE (move, &moves) {
		if (!move->goes_back && move->from->line > check->line)
			doubt_line(check, DOUBT_MOVED, move->from->line);
	}
	free(moves.items);

	int decider =
		end->instruction->control == CONTROL_BRANCH ? steps_line_at(check->steps, end) : 0;

	if (check->onset == ONSET_VALUES && decider > 0 && decider < check->line)
		doubt_line(check, DOUBT_MOVED, decider);
	if (check->steps->body->is_go &&
	    (pass_count > 1 ? check->onset == ONSET_VALUES : is_go_bookkeeping(check, pass)))
		doubt_line(check, DOUBT_MOVED, 0);
	if (pass_count > 1 && pass->node->loop)
		doubt_line(check, DOUBT_COPIED, 0);
	/* A macro may well branch or store twice, but it seldom calls one function twice. */
	if (pass->step && !check->steps->body->is_go &&
	    count_twins(check, pass->step) >
		    pass_count + (pass->effect->control == CONTROL_CALL ? 0 : 2))
		doubt_line(check, DOUBT_COPIED, 0);
}

void check_pass(struct line_check *check, const struct pass *pass, size_t pass_count)
{
	if (!pass->node->is_reached && pass->node->instruction->control == CONTROL_PADDING)
		doubt_line(check, DOUBT_BYPASSED, 0);
	else if (check->steps->are_marks)
		check_marked_pass(check, pass);
	else
		check_unmarked_pass(check, pass, pass_count);
}
