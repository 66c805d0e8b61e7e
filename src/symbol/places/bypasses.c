/* Finds signs that a line's sites are passed less often than it runs. */
#include <string.h>
#include <sys/param.h>

#include "base/hash_map.h"
#include "symbol/places/line_check.h"

#define SWITCH_REACH 32 /* in instructions */

/* How far down the source a move gets. */
static int reach_of(const struct move *move)
{
	return move->to->line > move->from->line && !move->goes_back ? move->to->line : INT32_MAX;
}

/* The block that a line is in, by its column, and how the code comes to the line and goes on. */
struct surroundings {
	int header;
	int end;
	int furthest;
	struct hash_map before; /* the lines, plus 1 */
	struct hash_map after;
};

static struct surroundings surroundings_of(struct line_check *check)
{
	struct surroundings around = { .end = INT32_MAX };

	FOR_EACH_STEP (step, check->steps) {
		if (step->column < check->column && step->line < check->line)
			around.header = MAX(around.header, step->line);
		else if (step->column < check->column && step->line > check->line)
			around.end = MIN(around.end, step->line);
	}
	FOR_EACH_MOVE (move, &check->moves) {
		if (move->to->line == check->line)
			hash_map_put(&around.before, move->from->line + 1, check);
		if (move->from->line != check->line || move->to->line == check->line)
			continue;
		hash_map_put(&around.after, move->to->line + 1, check);
		around.furthest = MAX(around.furthest, reach_of(move));
	}
	return around;
}

static bool branches(const struct line_check *check, const struct move *own)
{
	FOR_EACH_MOVE (move, &check->moves) {
		if (move->from == own->from && move->to != own->to)
			return true;
	}
	return false;
}

/* Whether a move past the line is none that an `if` around it, or a `break` before it, makes. */
static bool is_bypass(const struct line_check *check, const struct surroundings *around,
		      const struct move *move)
{
	bool joins = hash_map_find(&around->after, move->to->line + 1);
	bool leads_here = hash_map_find(&around->before, move->from->line + 1);
	bool is_call = check->copy != check->steps->instance;

	/* It enters an arm of the line's own test. */
	if (joins && reach_of(move) < around->furthest)
		return true;
	/* Go seldom skips a test. */
	if (check->onset >= (check->steps->body->is_go && !is_call ? ONSET_BRANCH : ONSET_EFFECT))
		return false;
	if (move->from->line <= around->header)
		return is_call && move->from->line == LINE_OUTSIDE;
	if ((joins && leads_here) || (check->steps->are_marks && reach_of(move) < around->end))
		return true;
	if (is_call)
		return leads_here && column_of(check->steps, move->from->line) == check->column;
	return joins && check->steps->are_marks &&
	       (check->onset == ONSET_NO_CODE || branches(check, move));
}

/* Where the compiler knows what a line will do on some path, that path may go round it. */
void check_bypasses(struct line_check *check)
{
	struct surroundings around = surroundings_of(check);

	FOR_EACH_MOVE (move, &check->moves) {
		const struct step *from = move->from;

		if (from->line < check->line && reach_of(move) > check->line &&
		    move->to->line != check->line && move->to->line != from->line &&
		    (!from->node || from->node->count) && is_bypass(check, &around, move)) {
			doubt_line(check, DOUBT_BYPASSED, 0);
			break;
		}
	}
	hash_map_free(&around.before);
	hash_map_free(&around.after);
}

/* A `switch` has the position of its keyword, which its operand follows. A test has not. */
static bool is_written_switch(const struct steps *steps, const struct step *from)
{
	const struct body *body = steps->body;
	const struct flow_node *node = from->node;

	/* The comparisons of a switch form a tree, and the operand comes before its root. */
	for (int i = 0; i < SWITCH_REACH && node && node->instruction; i++) {
		size_t index = node - body->flow.nodes;
		int column = body->instruction_rows[index].position.column;

		if (steps->lines[index] == from->line &&
		    body->innermost[index] == steps->instance &&
		    (steps->are_marks
			     ? column == from->column && instruction_jumps(node->instruction)
			     : column >= from->column + (int)strlen("switch (")))
			return true;
		node = steps->are_marks ? flow_after(node) : node->in ? node->in->from : NULL;
	}
	return false;
}

static bool has_three_ways(const struct line_check *check, int line)
{
	int first = line, second = line;

	FOR_EACH_MOVE (move, &check->moves) {
		int to = move->to->line;

		if (move->from->line != line || to == line || to == first || to == second ||
		    (move->to->node && !move->to->node->count))
			continue;
		if (second != line)
			return true;
		*(first == line ? &first : &second) = to;
	}
	return false;
}

/* Tests of one value on several lines become a switch on the first, and leave only their arms. */
void check_switches(struct line_check *check)
{
	int checked = LINE_OUTSIDE;

	if (check->steps->body->is_go || (check->steps->are_marks && check->onset == ONSET_EFFECT))
		return;
	FOR_EACH_MOVE (move, &check->moves) {
		int from = move->from->line;

		if (move->to->line != check->line || from >= check->line || from == checked ||
		    from == LINE_OUTSIDE)
			continue;
		checked = from;
		if (has_three_ways(check, from) && !is_written_switch(check->steps, move->from))
			doubt_line(check, DOUBT_SWITCH, from);
	}
}
