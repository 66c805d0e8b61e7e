#include "probe/values/phrase_steps.h"

#include "probe/values/case_steps.h"

/* `states` gets a bit for the state of each text. */
static void append_text(struct emitter *emitter, const struct phrase *phrase, struct operand states)
{
	struct point_plan *plan = emitter->plan;
	struct operand address = emit(emitter, phrase->address);

	point_plan_put_run(plan, POINT_SCRATCH_SLOT, address, emit(emitter, phrase->length),
			   plan->string_limit);
	point_plan_grow(plan, point_plan_get(plan, POINT_SCRATCH_SLOT + SLOT_LENGTH, sizeof(u16)));

	struct operand state =
		point_plan_calculate(plan, ARITH_SHIFT_LEFT, operand_constant(1),
				     point_plan_get(plan, POINT_SCRATCH_SLOT + SLOT_STATE, 1));

	point_plan_assign(plan, states, point_plan_calculate(plan, ARITH_OR, states, state));
}

static void append_phrase(struct emitter *emitter, const struct phrase *phrase,
			  struct operand states)
{
	struct emitter_mark mark = emitter_mark(emitter);
	struct point_plan *plan = emitter->plan;
	struct cases cases = { 0 };
	u8 base = plan->base;

	if (phrase->literal) {
		plan->base = point_plan_data_size(plan).base;
		point_plan_put_bytes(plan, 0, strlen(phrase->literal), phrase->literal);
		point_plan_grow(plan, operand_constant(strlen(phrase->literal)));
		plan->base = base;
	} else if (!phrase->count) {
		append_text(emitter, phrase, states);
	} else if (phrase->subject) {
		emit(emitter, phrase->subject);
		for (size_t i = 0; i < phrase->count; i++) {
			begin_case(emitter, &cases, phrase->parts[i].condition);
			append_phrase(emitter, &phrase->parts[i], states);
			end_case(emitter, &cases);
		}
		end_cases(emitter, &cases);
	} else {
		for (size_t i = 0; i < phrase->count; i++)
			append_phrase(emitter, &phrase->parts[i], states);
	}
	emitter_forget(emitter, mark);
}

void put_phrase(struct emitter *emitter, const struct phrase *phrase, u32 offset)
{
	struct point_plan *plan = emitter->plan;
	struct operand start = point_plan_data_size(plan),
		       states = point_plan_variable(plan, operand_constant(0));

	append_phrase(emitter, phrase, states);

	size_t readable = point_plan_jump_unless(
		plan,
		point_plan_apply(plan, states, ARITH_AND, 1 << VALUE_UNREADABLE | 1 << VALUE_NULL));

	point_plan_give_up(plan, VALUE_UNREADABLE);
	point_plan_land(plan, readable);

	struct operand length =
		point_plan_calculate(plan, ARITH_SUBTRACT, point_plan_data_size(plan), start);
	struct operand kept = point_plan_apply(plan, length, ARITH_MIN, plan->string_limit);
	struct operand change = point_plan_calculate(plan, ARITH_SUBTRACT, kept, length);

	point_plan_grow(plan, change);
	point_plan_put_value(plan, offset + SLOT_START, sizeof(u16), start);
	point_plan_put_value(plan, offset + SLOT_LENGTH, sizeof(u16), kept);
	point_plan_put_value(plan, offset + SLOT_STATE, sizeof(u32), operand_constant(VALUE_WHOLE));

	size_t whole = point_plan_jump_unless(
		plan,
		point_plan_calculate(plan, ARITH_OR, change,
				     point_plan_apply(plan, states, ARITH_AND, 1 << VALUE_CUT)));

	point_plan_put_value(plan, offset + SLOT_STATE, sizeof(u32), operand_constant(VALUE_CUT));
	point_plan_land(plan, whole);
}
