#include "syscall/plan_builder.h"

#include <assert.h>
#include <sys/param.h>

#include "abi/descriptor.h"
#include "base/memory.h"

static const struct operand unknown = { OPERAND_UNKNOWN };

u32 plan_emit(struct plan_builder *builder, struct fetch_step step)
{
	struct fetch_program *program = builder->program;

	step.next = program->step_count + 1;
	APPEND(program->steps, program->step_count, step);
	return program->step_count - 1;
}

u8 plan_new_register(struct plan_builder *builder)
{
	/* Only a description can cause it, and the tests compile them all. */
	assert(builder->next_register < FETCH_REGISTER_COUNT);
	return builder->next_register++;
}

static struct fetch_step with_operand(struct fetch_step step, struct operand b)
{
	step.b = b.kind == OPERAND_REGISTER  ? b.value
		 : b.kind == OPERAND_UNKNOWN ? FETCH_ALL_ONES
					     : FETCH_ZERO;
	step.constant = b.kind == OPERAND_CONSTANT ? b.value : 0;
	return step;
}

void plan_assign(struct plan_builder *builder, u8 to, enum arithmetic_op op, u8 a, struct operand b)
{
	plan_emit(builder, with_operand((struct fetch_step){ op, to, a }, b));
}

u8 plan_in_register(struct plan_builder *builder, struct operand operand)
{
	if (operand.kind == OPERAND_REGISTER)
		return operand.value;
	if (operand.kind == OPERAND_UNKNOWN)
		return FETCH_ALL_ONES;
	if (!operand.value)
		return FETCH_ZERO;

	u8 to = plan_new_register(builder);

	plan_assign(builder, to, ARITH_ADD, FETCH_ZERO, operand);
	return to;
}

static bool is_constant(struct operand operand, u64 value)
{
	return operand.kind == OPERAND_CONSTANT && operand.value == value;
}

struct operand plan_calculate(struct plan_builder *builder, enum arithmetic_op op, struct operand a,
			      struct operand b)
{
	if (a.kind == OPERAND_CONSTANT && b.kind == OPERAND_CONSTANT)
		return constant_operand(arithmetic(op, a.value, b.value));
	if ((op == ARITH_AND || op == ARITH_MULTIPLY) && (is_constant(a, 0) || is_constant(b, 0)))
		return constant_operand(0);
	if (a.kind == OPERAND_UNKNOWN)
		return op == ARITH_MIN ? b : unknown;
	if (b.kind == OPERAND_UNKNOWN)
		return op == ARITH_MIN ? a : unknown;
	if (is_constant(b, op == ARITH_MULTIPLY) && (op == ARITH_MULTIPLY || op == ARITH_ADD))
		return a;

	u8 from = plan_in_register(builder, a);
	u8 to = plan_new_register(builder);

	plan_assign(builder, to, op, from, b);
	return register_operand(to);
}

u32 plan_jump_if(struct plan_builder *builder, enum fetch_op op, struct operand a, struct operand b)
{
	u8 from = plan_in_register(builder, a);

	return plan_emit(builder, with_operand((struct fetch_step){ op, .a = from }, b));
}

u32 plan_jump(struct plan_builder *builder)
{
	return plan_jump_if(builder, FETCH_JUMP_EQUAL, constant_operand(0), constant_operand(0));
}

void plan_aim(struct plan_builder *builder, u32 jump, u32 target)
{
	builder->program->steps[jump].jump = target;
}

void plan_jump_back(struct plan_builder *builder, u32 target)
{
	plan_aim(builder, plan_jump(builder), target);
}

void plan_land(struct plan_builder *builder, u32 jump)
{
	plan_aim(builder, jump, plan_here(builder));
}

u32 plan_copy(struct plan_builder *builder, enum fetch_op op, struct operand address,
	      struct operand size, u64 limit, struct region *copied)
{
	struct fetch_step step = { op, .a = plan_in_register(builder, address),
				   .b = FETCH_ALL_ONES };

	if (size.kind == OPERAND_REGISTER)
		step.b = size.value;
	else if (size.kind == OPERAND_CONSTANT)
		limit = MIN(limit, size.value);
	step.constant = MIN(limit, builder->limits.capture_limit);
	step.to = plan_new_register(builder);
	*copied = (struct region){ .start = step.to, .end = plan_new_register(builder) };
	return plan_emit(builder, step);
}

struct operand plan_load(struct plan_builder *builder, struct region region, u32 size,
			 bool is_signed)
{
	struct operand value = register_operand(FETCH_ARG0 + region.offset / sizeof(u64));
	struct operand unused_bits = constant_operand(64 - 8 * size);

	if (!region.is_arguments) {
		value.value = plan_new_register(builder);
		plan_emit(builder,
			  (struct fetch_step){ FETCH_LOAD, value.value, region.start, region.end,
					       size, .constant = region.offset });
	}
	if (size >= sizeof(u64))
		return value;
	if (is_signed) {
		value = plan_calculate(builder, ARITH_SHIFT_LEFT, value, unused_bits);
		return plan_calculate(builder, ARITH_SHIFT_SIGNED, value, unused_bits);
	}
	return region.is_arguments ? plan_calculate(builder, ARITH_AND, value,
						    constant_operand(extend(~0ULL, size, false)))
				   : value;
}

void plan_task(struct plan_builder *builder, struct operand id, enum id_role role,
	       enum task_aspect aspect)
{
	plan_emit(builder, (struct fetch_step){ FETCH_TASK, .a = plan_in_register(builder, id),
						.width = aspect, .constant = role });
	builder->captures++;
}

struct operand plan_describe_of(struct plan_builder *builder, struct operand descriptor,
				enum id_role role, struct operand owner)
{
	struct fetch_program *program = builder->program;
	struct fetch_step step = { FETCH_DESCRIPTOR, .a = plan_in_register(builder, descriptor) };

	step.b = plan_in_register(builder, owner);
	step.constant = role;
	step.to = plan_new_register(builder);
	step.width = builder->limits.details ? DESCRIBE_DETAIL
		     : builder->limits.paths ? DESCRIBE_PATH
					     : DESCRIBE_KIND;
	program->describes_descriptors = true;
	program->describes_paths |= step.width >= DESCRIBE_PATH;
	program->describes_details |= step.width >= DESCRIBE_DETAIL;
	plan_emit(builder, step);
	builder->captures++;
	return register_operand(step.to);
}

static const struct plan_scope *scope_of(const struct plan_builder *builder,
					 const struct expression *expression)
{
	const struct plan_scope *scope = builder->scope;

	for (unsigned int up = expression->up; up; up--)
		scope = scope->outer;
	return scope;
}

static struct operand plan_pointee(struct plan_builder *builder,
				   const struct expression *expression)
{
	struct operand address = plan_evaluate(builder, expression->left);
	u8 result = plan_new_register(builder);
	struct region region;

	plan_assign(builder, result, ARITH_ADD, FETCH_ZERO, constant_operand(0));

	u32 copy = plan_copy(builder, FETCH_COPY, address, unknown, expression->size, &region);

	plan_assign(builder, result, ARITH_ADD, FETCH_ZERO,
		    plan_load(builder, region, expression->size, expression->is_signed));
	plan_land(builder, copy);
	builder->captures++;
	return register_operand(result);
}

/* Only captures the bytes; the decoder judges them. */
static struct operand plan_test(struct plan_builder *builder, const struct expression *expression)
{
	u32 first = builder->next_register;
	struct operand address = plan_evaluate(builder, expression->left);
	struct operand size = plan_evaluate(builder, expression->right);
	struct region region;

	plan_land(builder, plan_copy(builder, FETCH_COPY, address, size, UINT64_MAX, &region));
	builder->captures++;
	builder->next_register = first;
	return unknown;
}

static struct operand plan_take(struct plan_builder *builder, struct operand wanted)
{
	struct operand taken = plan_calculate(builder, ARITH_MIN, wanted, builder->budget);

	if (builder->budget.kind != OPERAND_REGISTER || wanted.kind == OPERAND_UNKNOWN)
		return taken;

	u32 unlimited = plan_jump_if(builder, FETCH_JUMP_EQUAL, builder->budget,
				     constant_operand(UINT64_MAX));

	plan_assign(builder, builder->budget.value, ARITH_SUBTRACT, builder->budget.value, taken);
	plan_land(builder, unlimited);
	return taken;
}

static struct operand plan_scope_size(struct plan_builder *builder, const struct plan_scope *scope)
{
	struct operand size =
		plan_calculate(builder, ARITH_SUBTRACT, register_operand(scope->region.end),
			       register_operand(scope->region.start));

	size = plan_calculate(builder, ARITH_ADD, size,
			      constant_operand(-(u64)scope->region.offset));
	return scope->size ? plan_calculate(builder, ARITH_MIN, size, constant_operand(scope->size))
			   : size;
}

/* The temporaries of both sides are dead afterwards, so the result takes the first of them. */
static struct operand plan_binary(struct plan_builder *builder, const struct expression *expression)
{
	u32 first = builder->next_register;
	struct operand left = plan_evaluate(builder, expression->left);
	struct operand right = plan_evaluate(builder, expression->right);
	u32 before = plan_here(builder);
	struct operand result = plan_calculate(builder, expression->op, left, right);

	if (plan_here(builder) != before) {
		builder->program->steps[plan_here(builder) - 1].to = first;
		builder->next_register = first + 1;
		result.value = first;
	}
	return result;
}

struct operand plan_evaluate(struct plan_builder *builder, const struct expression *expression)
{
	bool entering = builder->phase == PHASE_ENTRY;

	switch (expression->kind) {
	case EXPRESSION_CONSTANT:
		return constant_operand(expression->constant);
	case EXPRESSION_FIELD: {
		struct region region = scope_of(builder, expression)->region;

		region.offset += expression->constant;
		return plan_load(builder, region, expression->size, expression->is_signed);
	}
	case EXPRESSION_POINTEE:
		return plan_pointee(builder, expression);
	case EXPRESSION_READABLE:
	case EXPRESSION_ZEROS:
		return plan_test(builder, expression);
	case EXPRESSION_CALCULATE:
		return plan_binary(builder, expression);
	case EXPRESSION_OLD:
		return entering ? plan_evaluate(builder, expression->left) : unknown;
	case EXPRESSION_TAKE:
		return plan_take(builder, plan_evaluate(builder, expression->left));
	case EXPRESSION_SOCKET:
		return plan_describe(builder, plan_evaluate(builder, expression->left));
	case EXPRESSION_SIZE:
		return plan_scope_size(builder, scope_of(builder, expression));
	case EXPRESSION_RESULT:
		return entering ? unknown : register_operand(FETCH_RESULT);
	case EXPRESSION_OK:
		return entering ? unknown : constant_operand(builder->phase == PHASE_SUCCESS);
	case EXPRESSION_VERBOSE:
		return constant_operand(builder->limits.verbose);
	case EXPRESSION_SHALLOW:
		return constant_operand(builder->limits.shallow);
	case EXPRESSION_STRING_LIMIT:
		return constant_operand(builder->limits.string_limit);
	default:
		return register_operand(FETCH_STACK_POINTER);
	}
}

struct operand plan_evaluate_for(struct plan_builder *builder, const struct expression *expression,
				 bool active)
{
	u32 captures = builder->captures;
	struct operand value = plan_evaluate(builder, expression);

	if (!active)
		builder->captures = captures;
	return value;
}
