#include "probe/plan/glob_steps.h"

static void add_byte(struct point_plan *plan, u8 byte)
{
	struct point_step *last = &plan->steps[plan->step_count - 1];

	if (last->op == POINT_MATCH_BYTES && last->size < sizeof(last->constant))
		last->constant |= (u64)byte << 8 * last->size++;
	else
		point_plan_add_step(plan, (struct point_step){ POINT_MATCH_BYTES, .size = 1,
							       .constant = byte });
}

static void add_set(struct point_plan *plan, const u64 set[4], bool negated, bool with_nul)
{
	for (int i = 0; i < 4; i++) {
		u64 bits = (negated ? ~set[i] : set[i]) & (i || with_nul ? ~0ULL : ~1ULL);

		point_plan_add_step(plan, (struct point_step){ POINT_MATCH_SET, .offset = i,
							       .constant = bits });
	}
}

/* Takes what follows a '['. Returns the closing bracket, or NULL if there is none. */
static const u8 *add_class(struct point_plan *plan, const u8 *text, bool with_nul)
{
	bool negated = *text == '!' || *text == '^';
	const u8 *first = text + negated, *next = first;
	u64 set[4] = { 0 };

	for (; *next && (*next != ']' || next == first); next++) {
		unsigned int low = *next;

		if (next[1] == '-' && next[2] && next[2] != ']')
			next += 2;
		for (unsigned int byte = low; byte <= *next; byte++)
			set[byte / 64] |= 1ULL << byte % 64;
	}
	if (!*next)
		return NULL;
	add_set(plan, set, negated, with_nul);
	return next;
}

void add_glob_steps(struct point_plan *plan, struct operand start, struct operand size,
		    const char *pattern, bool is_glob, bool with_nul)
{
	struct point_step first = { POINT_MATCH, .a = point_plan_hold(plan, start) };

	first.b = point_plan_hold(plan, size);

	size_t at = point_plan_add_step(plan, first);
	bool is_open = false;

	for (const u8 *next = (const u8 *)pattern, *end; *next; next++) {
		if (is_glob && *next == '*') {
			is_open = !next[1];
			if (!is_open)
				point_plan_add_step(plan, (struct point_step){ POINT_MATCH_ANY });
		} else if (is_glob && *next == '?') {
			add_set(plan, (u64[4]){ 0 }, true, with_nul);
		} else if (is_glob && *next == '[' && (end = add_class(plan, next + 1, with_nul))) {
			next = end;
		} else {
			next += is_glob && *next == '\\' && next[1];
			add_byte(plan, *next);
		}
	}
	if (!is_open)
		point_plan_add_step(plan, (struct point_step){ POINT_MATCH_END });
	while (at < plan->step_count)
		plan->steps[at++].flags = with_nul;
}
