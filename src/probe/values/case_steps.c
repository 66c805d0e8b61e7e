#include "probe/values/case_steps.h"

void begin_case(struct emitter *emitter, struct cases *cases, const struct term *condition)
{
	emitter->plan->has_branches = true;
	cases->mark = emitter_mark(emitter);
	cases->to_next = point_plan_jump_unless(emitter->plan, emit(emitter, condition));
}

void end_case(struct emitter *emitter, struct cases *cases)
{
	ARENA_APPEND(emitter->arena, cases->to_end, cases->count,
		     point_plan_jump_if(emitter->plan, operand_constant(true)));
	point_plan_land(emitter->plan, cases->to_next);
	emitter_forget(emitter, cases->mark);
}

void end_cases(struct emitter *emitter, const struct cases *cases)
{
	point_plan_give_up(emitter->plan, VALUE_UNREADABLE);
	for (size_t i = 0; i < cases->count; i++)
		point_plan_land(emitter->plan, cases->to_end[i]);
}
