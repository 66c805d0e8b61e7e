/*
 * The walk mirrors the decoder's. A value is `active` if it is shown as memory has it in this
 * phase. Steps are emitted speculatively, and taken back if nothing under them turns out to be
 * captured. Each function returns whether the bytes round its value must be copied in this phase.
 */
#include "syscall/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct checkpoint {
	u32 step;
	u32 captures;
	u32 next_register;
};

static bool plan_members(struct plan_builder *builder, const struct member *member, bool active);
static bool plan_value(struct plan_builder *builder, const struct type *type, struct region region,
		       bool active);
static bool plan_scalar(struct plan_builder *builder, const struct type *type, struct operand value,
			bool active);

static struct checkpoint checkpoint(const struct plan_builder *builder)
{
	return (struct checkpoint){ plan_here(builder), builder->captures, builder->next_register };
}

/* Frees the registers taken since `start`, and the steps too if they capture nothing. */
static bool keep_if_captures(struct plan_builder *builder, struct checkpoint start)
{
	builder->next_register = start.next_register;
	if (builder->captures == start.captures)
		builder->program->step_count = start.step;
	return builder->captures != start.captures;
}

static void take_back(struct plan_builder *builder, struct checkpoint start)
{
	builder->captures = start.captures;
	keep_if_captures(builder, start);
}

static u8 copy_to_new_register(struct plan_builder *builder, struct operand value)
{
	u8 to = plan_new_register(builder);

	plan_assign(builder, to, ARITH_ADD, FETCH_ZERO, value);
	return to;
}

static struct operand start_of(struct plan_builder *builder, struct region region)
{
	return plan_calculate(builder, ARITH_ADD, register_operand(region.start),
			      constant_operand(region.offset));
}

static struct region first_bytes(struct plan_builder *builder, struct region region,
				 struct operand length)
{
	u8 end = plan_new_register(builder);

	plan_assign(builder, end, ARITH_ADD, region.start, length);
	plan_assign(builder, end, ARITH_ADD, end, constant_operand(region.offset));
	plan_assign(builder, end, ARITH_MIN, end, register_operand(region.end));
	region.end = end;
	return region;
}

static bool plan_elements(struct plan_builder *builder, const struct type *type,
			  struct region region, struct operand count, bool active)
{
	struct checkpoint start = checkpoint(builder);
	struct operand outer_budget = builder->budget;
	struct operand size = constant_operand(type->inner->size);
	u8 cursor = copy_to_new_register(builder, start_of(builder, region));

	count = plan_calculate(builder, ARITH_MIN, count,
			       constant_operand(elements_shown(type, &builder->limits)));

	struct operand end = plan_calculate(builder, ARITH_ADD, register_operand(cursor),
					    plan_calculate(builder, ARITH_MULTIPLY, count, size));

	end = plan_calculate(builder, ARITH_MIN, end, register_operand(region.end));
	if (type->parameters[0])
		builder->budget = plan_evaluate(builder, type->parameters[0]);
	/* A budget of all ones is no limit, and does not shrink. */
	if (type->parameters[0] &&
	    (builder->budget.kind != OPERAND_CONSTANT || builder->budget.value != UINT64_MAX))
		builder->budget = register_operand(copy_to_new_register(builder, builder->budget));

	u8 next = plan_new_register(builder);
	u32 top = plan_here(builder);

	plan_assign(builder, next, ARITH_ADD, cursor, size);

	u32 done = plan_jump_if(builder, FETCH_JUMP_ABOVE, register_operand(next), end);
	bool needed = plan_value(builder, type->inner,
				 (struct region){ .start = cursor, .end = next }, active);

	plan_assign(builder, cursor, ARITH_ADD, cursor, size);
	plan_jump_back(builder, top);
	plan_land(builder, done);
	builder->budget = outer_budget;
	keep_if_captures(builder, start);
	return needed;
}

static bool plan_bits(struct plan_builder *builder, const struct type *type, struct region region,
		      struct operand count, bool active)
{
	struct checkpoint start = checkpoint(builder);
	struct operand bytes = plan_calculate(builder, ARITH_SUBTRACT, register_operand(region.end),
					      start_of(builder, region));
	struct operand end =
		plan_calculate(builder, ARITH_MIN, count,
			       plan_calculate(builder, ARITH_MULTIPLY, bytes, constant_operand(8)));
	struct operand bit = register_operand(copy_to_new_register(builder, constant_operand(0)));
	u32 top = plan_here(builder);
	struct operand next = plan_calculate(builder, ARITH_ADD, bit, constant_operand(1));
	u32 done = plan_jump_if(builder, FETCH_JUMP_ABOVE, next, end);
	struct operand place = plan_calculate(builder, ARITH_SHIFT_RIGHT, bit, constant_operand(3));

	region.start =
		plan_calculate(builder, ARITH_ADD, place, register_operand(region.start)).value;

	struct operand set =
		plan_calculate(builder, ARITH_SHIFT_RIGHT, plan_load(builder, region, 8, false),
			       plan_calculate(builder, ARITH_AND, bit, constant_operand(7)));
	u32 some = plan_jump_if(builder, FETCH_JUMP_ABOVE, set, constant_operand(0));

	/* A word without bits is passed at once, or a large set would use up the plan's turns. */
	plan_assign(builder, bit.value, ARITH_AND, bit.value, constant_operand(~7ULL));
	plan_assign(builder, bit.value, ARITH_ADD, bit.value, constant_operand(64));
	plan_jump_back(builder, top);
	plan_land(builder, some);

	u32 clear = plan_jump_if(builder, FETCH_JUMP_EQUAL,
				 plan_calculate(builder, ARITH_AND, set, constant_operand(1)),
				 constant_operand(0));

	plan_scalar(builder, type->inner, bit, active);
	plan_land(builder, clear);
	plan_assign(builder, bit.value, ARITH_ADD, bit.value, constant_operand(1));
	plan_jump_back(builder, top);
	plan_land(builder, done);
	keep_if_captures(builder, start);
	return active;
}

/* Copies an element at a time, as the end is not known. */
static void plan_list(struct plan_builder *builder, const struct type *type, struct operand address)
{
	bool counted = type->options & TYPE_COUNTED && !builder->limits.verbose;
	struct operand size = constant_operand(type->inner->size);
	struct operand cursor = register_operand(copy_to_new_register(builder, address));
	u64 shown = counted ? UINT32_MAX : elements_shown(type, &builder->limits);
	struct operand last =
		plan_calculate(builder, ARITH_ADD, cursor, constant_operand(shown * size.value));
	struct region element;
	u32 top = plan_copy(builder, FETCH_COPY, cursor, size, size.value, &element);
	struct operand value = plan_load(builder, element, size.value, false);
	u32 at_end = plan_jump_if(builder, FETCH_JUMP_EQUAL, value, constant_operand(0));
	u32 at_limit = at_end;

	builder->captures++;
	if (!counted) {
		at_limit = plan_jump_if(builder, FETCH_JUMP_EQUAL, cursor, last);
		plan_scalar(builder, type->inner, value, true);
	}
	plan_assign(builder, cursor.value, ARITH_ADD, cursor.value, size);
	plan_jump_back(builder, top);
	plan_land(builder, top);
	plan_land(builder, at_end);
	plan_land(builder, at_limit);
}

static struct operand length_of(struct plan_builder *builder, const struct type *type)
{
	return type->length ? plan_evaluate(builder, type->length)
			    : (struct operand){ OPERAND_UNKNOWN };
}

static u32 copy_pointee(struct plan_builder *builder, const struct type *type,
			struct operand address, struct operand length, struct region *region)
{
	u64 limit = UINT64_MAX;
	enum fetch_op op = FETCH_COPY;

	if (type->kind == KIND_CHARS) {
		op = type->options & TYPE_NUL ? FETCH_STRING : FETCH_COPY;
		limit = chars_shown(type, &builder->limits) + 1;
	} else if (type->kind == KIND_ARRAY) {
		length = plan_calculate(
			builder, ARITH_MIN, length,
			constant_operand(elements_shown(type, &builder->limits) + 1));
		length = plan_calculate(builder, ARITH_MULTIPLY, length,
					constant_operand(type->inner->size));
	} else if (type->kind == KIND_BITSET) {
		length = plan_calculate(builder, ARITH_MIN, length, constant_operand(UINT32_MAX));
		length = plan_calculate(builder, ARITH_ADD, length, constant_operand(7));
		length = plan_calculate(builder, ARITH_SHIFT_RIGHT, length, constant_operand(3));
	} else if (type->kind != KIND_SIZED && type->kind != KIND_CHAIN) {
		length = constant_operand(type->size);
	}
	return plan_copy(builder, op, address, length, limit, region);
}

static bool plan_struct(struct plan_builder *builder, const struct type *type, struct region region,
			u32 size, bool active)
{
	struct plan_scope scope = { builder->scope, region, size };

	builder->scope = &scope;

	bool needed = plan_members(builder, type->members, active);

	builder->scope = scope.outer;
	return needed || active;
}

static struct operand plan_next(struct plan_builder *builder, const struct type *link)
{
	const struct member *next = link->members;

	while (next->kind != MEMBER_VALUE || strcmp(next->name, "next") != 0)
		next++;
	return plan_evaluate(builder, next->expression);
}

static void plan_linked(struct plan_builder *builder, const struct type *type,
			struct operand address)
{
	struct operand size = constant_operand(type->inner->size);
	struct operand cursor = register_operand(copy_to_new_register(builder, address));
	struct operand left =
		register_operand(copy_to_new_register(builder, length_of(builder, type)));
	struct plan_scope scope = { builder->scope, .size = type->inner->size };
	u32 top = plan_jump_if(builder, FETCH_JUMP_EQUAL, left, constant_operand(0));
	u32 copy = plan_copy(builder, FETCH_COPY, cursor, size, size.value, &scope.region);

	builder->captures++;
	builder->scope = &scope;
	plan_members(builder, type->inner->members, true);
	plan_assign(builder, cursor.value, ARITH_ADD, FETCH_ZERO, plan_next(builder, type->inner));
	builder->scope = scope.outer;
	plan_assign(builder, left.value, ARITH_SUBTRACT, left.value, constant_operand(1));
	plan_jump_back(builder, top);
	plan_land(builder, top);
	plan_land(builder, copy);
}

static bool plan_chain(struct plan_builder *builder, const struct type *link, struct region region,
		       bool active)
{
	struct checkpoint start = checkpoint(builder);

	region = (struct region){ .start = copy_to_new_register(builder, start_of(builder, region)),
				  .end = region.end };

	u32 top = plan_here(builder);
	struct operand left = plan_calculate(builder, ARITH_SUBTRACT, register_operand(region.end),
					     register_operand(region.start));
	struct plan_scope scope = { builder->scope, region };

	builder->scope = &scope;

	bool needed = plan_members(builder, link->members, active);
	struct operand size = plan_next(builder, link);

	builder->scope = scope.outer;

	/* A size of 0 wraps round, and so ends the chain too. */
	u32 done = plan_jump_if(builder, FETCH_JUMP_ABOVE,
				plan_calculate(builder, ARITH_ADD, size, constant_operand(-1)),
				plan_calculate(builder, ARITH_ADD, left, constant_operand(-1)));
	u32 at_end = plan_jump_if(builder, FETCH_JUMP_EQUAL, size, left);

	plan_assign(builder, region.start, ARITH_ADD, region.start, size);
	plan_jump_back(builder, top);
	plan_land(builder, done);
	plan_land(builder, at_end);
	keep_if_captures(builder, start);
	return needed || active;
}

/* The inside of a value whose length has been evaluated. */
static bool plan_contents(struct plan_builder *builder, const struct type *type,
			  struct region region, struct operand length, bool active)
{
	if (type->options & TYPE_PLAIN)
		return active;
	switch (type->kind) {
	case KIND_ARRAY:
		return plan_elements(builder, type, region, length, active) || active;
	case KIND_BITSET:
		return plan_bits(builder, type, region, length, active);
	case KIND_CHAIN:
		return plan_chain(builder, type->inner, first_bytes(builder, region, length),
				  active);
	case KIND_CHARS:
		return active;
	case KIND_SIZED:
		if (type_captured(type->inner)->kind == KIND_STRUCT)
			return plan_struct(builder, type_captured(type->inner), region, 0, active);
		return plan_value(builder, type->inner, region, active);
	default:
		return plan_value(builder, type, region, active);
	}
}

/* A custom decoder's parameters matter to the plan only if they read descriptors or memory. */
static const struct type *plan_parameters(struct plan_builder *builder, const struct type *type,
					  bool active)
{
	for (; type->kind == KIND_CUSTOM; type = type->inner) {
		for (size_t i = 0; active && i < CUSTOM_PARAMETER_LIMIT && type->parameters[i];
		     i++) {
			struct checkpoint start = checkpoint(builder);

			plan_evaluate(builder, type->parameters[i]);
			keep_if_captures(builder, start);
		}
	}
	return type;
}

static bool plan_pointee(struct plan_builder *builder, const struct type *type,
			 struct operand address, bool active)
{
	struct checkpoint start = checkpoint(builder);

	if (!active && type->options & TYPE_PLAIN)
		return false;
	type = plan_parameters(builder, type, active);
	if (address.kind == OPERAND_UNKNOWN ||
	    (builder->limits.shallow && type->kind != KIND_CHARS))
		return keep_if_captures(builder, start);
	if (type->kind == KIND_LIST || type->kind == KIND_LINKED) {
		if (active)
			(type->kind == KIND_LIST ? plan_list : plan_linked)(builder, type, address);
		return keep_if_captures(builder, start);
	}

	struct region region;
	struct operand length = length_of(builder, type);
	u32 copy = copy_pointee(builder, type, address, length, &region);
	bool needed = plan_contents(builder, type, region, length, active);

	plan_land(builder, copy);
	if (!needed) {
		take_back(builder, start);
		return false;
	}
	builder->captures++;
	return keep_if_captures(builder, start);
}

static bool plan_scalar(struct plan_builder *builder, const struct type *type, struct operand value,
			bool active)
{
	type = plan_parameters(builder, type, active);
	if (type->kind == KIND_POINTER)
		return plan_pointee(builder, type->inner, value, active) || active;
	if (type->kind == KIND_STRUCT) /* a computed one, whose members are computed too */
		return plan_struct(builder, type, builder->scope->region, type->size, active);
	if (type->kind == KIND_DESCRIPTOR && active && builder->limits.paths)
		plan_describe_of(builder, value, type->format,
				 type->length ? plan_evaluate(builder, type->length)
					      : constant_operand(0));
	else if (type->kind == KIND_PID && active && builder->limits.pids)
		plan_task(builder, value, type->format, TASK_NAMES);
	else if (type->kind == KIND_NAMESPACES && builder->limits.namespaces)
		plan_task(builder, value, type->format, TASK_NAMESPACES);
	else if (type->inner && type->kind != KIND_SWAPPED)
		return plan_scalar(builder, type->inner, value, active);
	return active;
}

static bool plan_value(struct plan_builder *builder, const struct type *type, struct region region,
		       bool active)
{
	if (type->options & TYPE_PLAIN)
		return active;

	struct checkpoint start = checkpoint(builder);
	bool needed;

	type = plan_parameters(builder, type, active);
	switch (type->kind) {
	case KIND_STRUCT:
		needed = plan_struct(builder, type, region, type->size, active);
		break;
	case KIND_CHANGED:
		needed = plan_value(builder, type->inner, region,
				    active || builder->phase == PHASE_ENTRY);
		break;
	case KIND_WRAPPER:
		needed = plan_value(builder, type->inner, region, active);
		break;
	case KIND_ARRAY:
	case KIND_BITSET:
	case KIND_CHARS:
	case KIND_CHAIN:
	case KIND_SIZED:
		needed = plan_contents(builder, type, region, length_of(builder, type), active);
		break;
	default: {
		/* The step for a descriptor cuts its register itself. */
		u32 size = region.is_arguments && type->kind == KIND_DESCRIPTOR ? sizeof(u64)
										: type->size;

		needed =
			plan_scalar(builder, type, plan_load(builder, region, size, false), active);
	}
	}
	return keep_if_captures(builder, start) || needed;
}

static bool plan_member_value(struct plan_builder *builder, const struct member *member,
			      bool active)
{
	struct region region = builder->scope->region;

	if (member->expression)
		return plan_scalar(builder, member->type,
				   plan_evaluate_for(builder, member->expression, active), active);
	region.offset += member->offset;
	return plan_value(builder, member->type, region, active);
}

static bool plan_output(struct plan_builder *builder, const struct member *member)
{
	struct operand written = member->when ? plan_evaluate(builder, member->when)
					      : constant_operand(builder->phase == PHASE_SUCCESS);

	if (written.kind != OPERAND_REGISTER)
		return (written.kind == OPERAND_UNKNOWN || written.value) &&
		       plan_member_value(builder, member, true);

	u32 skip = plan_jump_if(builder, FETCH_JUMP_EQUAL, written, constant_operand(0));
	bool needed = plan_member_value(builder, member, true);

	plan_land(builder, skip);
	return needed;
}

static bool plan_directed(struct plan_builder *builder, const struct member *member, bool active)
{
	if (member->direction == DIRECTION_INHERITED)
		return plan_member_value(builder, member, active);
	if (builder->phase == PHASE_ENTRY)
		return plan_member_value(builder, member, member->direction != DIRECTION_OUT);
	if (member->direction == DIRECTION_IN)
		return plan_member_value(builder, member, false);
	return plan_output(builder, member);
}

static bool plan_if(struct plan_builder *builder, const struct member *member, bool active)
{
	struct operand condition = plan_evaluate_for(builder, member->expression, active);
	bool needed = false;

	if (condition.kind == OPERAND_CONSTANT)
		return plan_members(builder, condition.value ? member->then : member->otherwise,
				    active);
	if (condition.kind == OPERAND_UNKNOWN) {
		needed = plan_members(builder, member->then, active);
		return plan_members(builder, member->otherwise, active) || needed;
	}

	u32 to_otherwise = plan_jump_if(builder, FETCH_JUMP_EQUAL, condition, constant_operand(0));

	needed = plan_members(builder, member->then, active);

	u32 to_end = plan_jump(builder);

	plan_land(builder, to_otherwise);
	needed |= plan_members(builder, member->otherwise, active);
	plan_land(builder, to_end);
	return needed;
}

/* Arms with their steps already in place. */
struct dispatch {
	struct operand key;
	const struct arm *arms;
	const u32 *bodies;
	u32 otherwise;
};

/* A binary search over the arms that `chosen` lists. */
static void plan_search(struct plan_builder *builder, const struct dispatch *dispatch,
			const u32 *chosen, u32 count)
{
	if (!count)
		return plan_jump_back(builder, dispatch->otherwise);

	u32 middle = count / 2;
	const struct arm *arm = &dispatch->arms[chosen[middle]];
	u32 body = dispatch->bodies[chosen[middle]];
	u32 above =
		plan_jump_if(builder, FETCH_JUMP_ABOVE, dispatch->key, constant_operand(arm->high));

	if (arm->low)
		plan_aim(builder,
			 plan_jump_if(builder, FETCH_JUMP_ABOVE, dispatch->key,
				      constant_operand(arm->low - 1)),
			 body);
	else
		plan_jump_back(builder, body);
	plan_search(builder, dispatch, chosen, middle);
	plan_land(builder, above);
	plan_search(builder, dispatch, chosen + middle + 1, count - middle - 1);
}

static bool plan_switch(struct plan_builder *builder, const struct member *member, bool active)
{
	struct dispatch dispatch = { plan_evaluate_for(builder, member->expression, active),
				     member->arms };
	bool unknown = dispatch.key.kind == OPERAND_UNKNOWN;
	u32 *bodies = allocate(member->arm_count + 1, sizeof(u32));
	u32 *chosen = allocate(member->arm_count + 1, sizeof(u32));
	u32 chosen_count = 0;
	bool needed = false;

	if (!unknown)
		dispatch.key = register_operand(plan_in_register(builder, dispatch.key));

	/* Every body leaves through `way_out`, which the jump to the search passes over. */
	u32 to_search = plan_jump(builder);
	u32 way_out = plan_jump(builder);

	if (unknown)
		plan_land(builder, to_search);
	for (u32 i = 0; i <= member->arm_count; i++) {
		const struct member *body =
			i < member->arm_count ? member->arms[i].members : member->otherwise;

		if (i && i < member->arm_count && body == member->arms[i - 1].members) {
			bodies[i] = bodies[i - 1];
			continue;
		}
		bodies[i] = plan_here(builder);
		needed |= plan_members(builder, body, active);
		if (plan_here(builder) == bodies[i])
			bodies[i] = way_out;
		else if (!unknown)
			plan_jump_back(builder, way_out);
	}
	if (!unknown) {
		dispatch.bodies = bodies;
		dispatch.otherwise = bodies[member->arm_count];
		for (u32 i = 0; i < member->arm_count; i++) {
			if (bodies[i] != dispatch.otherwise)
				chosen[chosen_count++] = i;
		}
		plan_land(builder, to_search);
		plan_search(builder, &dispatch, chosen, chosen_count);
	}
	plan_land(builder, way_out);
	free(bodies);
	free(chosen);
	return needed;
}

static bool plan_member(struct plan_builder *builder, const struct member *member, bool active)
{
	switch (member->kind) {
	case MEMBER_VALUE:
		return plan_directed(builder, member, active);
	case MEMBER_IF:
		return plan_if(builder, member, active);
	case MEMBER_SWITCH:
		return plan_switch(builder, member, active);
	case MEMBER_RESULT:
		return builder->phase == PHASE_SUCCESS &&
		       plan_scalar(builder, member->type, register_operand(FETCH_RESULT), true);
	case MEMBER_NOTE:
		return builder->phase == PHASE_SUCCESS && plan_member_value(builder, member, true);
	default:
		return false;
	}
}

static bool plan_members(struct plan_builder *builder, const struct member *member, bool active)
{
	bool needed = false;

	for (; member && member->kind != MEMBER_END; member++) {
		struct checkpoint start = checkpoint(builder);

		needed |= plan_member(builder, member, active);
		keep_if_captures(builder, start);
	}
	return needed;
}

/* Follows unconditional jumps, and turns the plan's end into step 0. */
static u32 destination(const struct fetch_program *program, u32 index)
{
	while (index && index < program->step_count) {
		const struct fetch_step *step = &program->steps[index];

		if (step->op != FETCH_JUMP_EQUAL || step->a != FETCH_ZERO ||
		    step->b != FETCH_ZERO || step->constant)
			return index;
		index = step->jump;
	}
	return 0;
}

u32 plan_call(struct plan_builder *builder, const struct call_description *call)
{
	struct fetch_program *program = builder->program;
	u32 first = plan_here(builder);

	builder->next_register = FETCH_FIRST_TEMPORARY;
	builder->budget = (struct operand){ OPERAND_UNKNOWN };
	plan_struct(builder, call->arguments, (struct region){ .is_arguments = true }, 0,
		    builder->phase == PHASE_ENTRY);
	for (u32 i = first; i < program->step_count; i++) {
		program->steps[i].next = destination(program, program->steps[i].next);
		program->steps[i].jump = destination(program, program->steps[i].jump);
	}
	return destination(program, first);
}
