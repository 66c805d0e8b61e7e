#include "probe/values/term_steps.h"

#include <sys/param.h>

static struct operand give_up(struct emitter *emitter, enum value_state state)
{
	point_plan_give_up(emitter->plan, state);
	return operand_constant(0);
}

static bool is_in_context(const struct value_scope *scope, unsigned int number)
{
	if (number == POINT_RAX)
		return scope->at_return;
	if (number >= POINT_X0)
		return number < POINT_X0 + CONTEXT_ARGUMENT_COUNT;
	return number <= POINT_R9 && number != POINT_RBX && number != FRAME_POINTER &&
	       number != STACK_POINTER;
}

static struct operand emit_register(struct emitter *emitter, unsigned int number, unsigned int lane)
{
	const struct value_scope *scope = emitter->scope;

	if (number >= FIRST_VECTOR
		    ? scope->inspection->in_kernel
		    : scope->request->arguments_only && !is_in_context(scope, number))
		return give_up(emitter, VALUE_UNREADABLE);
	if (number < FIRST_VECTOR)
		return point_plan_register(emitter->plan, number);
	return point_plan_vector(emitter->plan,
				 scope->inspection->arch->vector_offset(number - FIRST_VECTOR) +
					 8 * lane);
}

static void emit_arm(struct emitter *emitter, struct operand result, const struct term *term)
{
	struct emitter_mark mark = emitter_mark(emitter);

	point_plan_assign(emitter->plan, result, emit(emitter, term));
	emitter_forget(emitter, mark);
}

static struct operand emit_sealed(struct emitter *emitter, const struct term *term)
{
	emit(emitter, term->a);
	emit(emitter, term->b);

	struct operand result = point_plan_variable(emitter->plan, operand_constant(0));

	emit_arm(emitter, result, term->c);
	return result;
}

static struct operand emit_select(struct emitter *emitter, const struct term *term)
{
	struct point_plan *plan = emitter->plan;
	struct operand condition = emit(emitter, term->a);
	struct operand result = point_plan_variable(plan, operand_constant(0));
	size_t to_second = point_plan_jump_unless(plan, condition);

	emit_arm(emitter, result, term->b);

	size_t to_end = point_plan_jump_if(plan, operand_constant(true));

	point_plan_land(plan, to_second);
	emit_arm(emitter, result, term->c);
	point_plan_land(plan, to_end);
	return result;
}

static struct operand emit_calculation(struct emitter *emitter, const struct term *term)
{
	struct operand a = emit(emitter, term->a);
	struct operand b = emit(emitter, term->b);

	return point_plan_calculate(emitter->plan, term->op, a, b);
}

static struct operand emit_anew(struct emitter *emitter, const struct term *term)
{
	const struct value_scope *scope = emitter->scope;
	struct point_plan *plan = emitter->plan;

	switch (term->op) {
	case TERM_REGISTER:
		return emit_register(emitter, term->constant, term->size);
	case TERM_FILE_ADDRESS:
		return scope->site ? operand_plus(point_plan_register(plan, POINT_SITE),
						  term->constant - scope->site->address)
				   : give_up(emitter, VALUE_UNREADABLE);
	case TERM_THREAD_POINTER:
		return point_plan_register(plan, POINT_THREAD_POINTER);
	case TERM_LOAD:
		return point_plan_load(plan, emit(emitter, term->a), term->size);
	case TERM_AT_ENTRY:
		return point_plan_take(plan, term->a);
	case TERM_SEAL:
		return emit_sealed(emitter, term);
	case TERM_SELECT:
		return emit_select(emitter, term);
	default:
		return emit_calculation(emitter, term);
	}
}

void emitter_bind(struct emitter *emitter, const struct term *term, struct operand operand)
{
	emitter->known_count = MIN(emitter->known_count, KNOWN_LIMIT - 1);
	emitter->known[emitter->known_count++] = (struct known_term){ term, operand };
}

struct operand emit(struct emitter *emitter, const struct term *term)
{
	if (!term)
		return give_up(emitter, VALUE_OPTIMISED_OUT);
	if (term_is_constant(term) || ++emitter->terms > TERM_BUDGET)
		return operand_constant(term->constant);
	for (size_t i = 0; i < emitter->known_count; i++) {
		if (emitter->known[i].term == term)
			return emitter->known[i].operand;
	}

	struct operand operand = emit_anew(emitter, term);

	if (emitter->known_count < KNOWN_LIMIT)
		emitter_bind(emitter, term, operand);
	return operand;
}
