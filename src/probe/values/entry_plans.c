#include "probe/values/entry_plans.h"

#include <stdlib.h>

#include "base/memory.h"
#include "probe/values/term_steps.h"

/* A word that cannot be had is skipped like a field, and is then missing at the return. */
static void keep_word(struct point_plan *plan, const struct value_scope *scope,
		      const struct term *term, u16 index)
{
	struct emitter emitter = { plan, scope, &scope->inspection->arena };

	point_plan_begin_field(plan, NULL);

	struct operand word = emit(&emitter, term);

	point_plan_add_step(plan, (struct point_step){ POINT_KEEP, .a = word.base, .offset = index,
						       .constant = word.addend });
	plan->overflowed |= emitter.terms > TERM_BUDGET;
	point_plan_end_field(plan);
}

static void plan_entry(struct point_plan *entry, struct point_plan *at_return,
		       const struct value_scope *scope)
{
	point_plan_init(entry, at_return->point, at_return->space);
	for (size_t i = 0; i < at_return->taken_count; i++)
		keep_word(entry, scope, at_return->taken[i], i);
	point_plan_end(entry, operand_constant(false));
	entry->steps->flags |= SITE_KEEPS_CALL;
	entry->steps->offset = at_return->taken_count;
	entry->steps->size = 0;
	at_return->steps->flags |= SITE_TAKES_CALL;
	entry->steps->a = at_return->steps->a = scope->goroutine_register;
}

void add_entry_plans(struct probe_values *values, const struct value_scope *scopes)
{
	size_t count = values->plan_count;
	bool is_needed = false;

	for (size_t i = 0; i < count; i++)
		is_needed |= values->plans[i].taken_count;
	if (!is_needed)
		return;

	struct point_plan *plans = allocate(2 * count, sizeof(*plans));

	memcpy(plans, values->plans, count * sizeof(*plans));
	free(values->plans);
	values->plans = plans;
	values->entry_plan_count = count;
	for (size_t i = 0; i < count; i++) {
		if (!plans[i].taken_count)
			continue;
		plan_entry(&plans[count + i], &plans[i], &scopes[i]);
		values->needs_vectors |= plans[count + i].steps->flags & SITE_NEEDS_VECTORS;
	}
}
