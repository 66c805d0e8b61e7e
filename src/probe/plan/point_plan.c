#include "probe/plan/point_plan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "arch/arch.h"
#include "base/memory.h"

size_t point_plan_add_step(struct point_plan *plan, struct point_step step)
{
	bool has_state = plan->field && plan->field->place == PLACE_CAPTURED;

	step.state = has_state ? field_state_offset(plan->field) : POINT_NO_STATE;
	APPEND(plan->steps, plan->step_count, step);
	return plan->step_count - 1;
}

void point_plan_init(struct point_plan *plan, const struct point *point, enum point_space space)
{
	*plan = (struct point_plan){ point, space, POINT_STRING_LIMIT,
				     .next_register = POINT_FIRST_TEMPORARY, .base = POINT_ZERO };
	point_plan_add_step(plan, (struct point_step){ POINT_BEGIN, .size = point->fixed_size });
}

void point_plan_free(struct point_plan *plan)
{
	free(plan->steps);
	free(plan->taken);
	*plan = (struct point_plan){ 0 };
}

void point_plan_end(struct point_plan *plan, struct operand keep)
{
	plan->steps->size = plan->point->fixed_size + plan->literal_size;
	point_plan_add_step(
		plan, (struct point_step){ POINT_END, .a = keep.base, .constant = keep.addend });
}

void point_plan_begin_field(struct point_plan *plan, const struct point_field *field)
{
	plan->field = field;
	plan->field_start = plan->step_count;
	plan->next_register = POINT_FIRST_TEMPORARY;
	plan->holes = 0;
	plan->overflowed = plan->has_branches = false;
	plan->base = POINT_ZERO;
}

static void close_field(struct point_plan *plan)
{
	for (size_t i = plan->field_start; i < plan->step_count; i++) {
		if (!plan->steps[i].jump)
			point_plan_land(plan, i);
	}
	point_plan_begin_field(plan, NULL);
}

bool point_plan_end_field(struct point_plan *plan)
{
	bool fits = !plan->overflowed;

	if (fits)
		close_field(plan);
	else
		point_plan_abandon_field(plan, VALUE_UNREADABLE);
	return fits;
}

void point_plan_abandon_field(struct point_plan *plan, enum value_state state)
{
	plan->step_count = plan->field_start;
	if (state != VALUE_OPTIMISED_OUT)
		point_plan_give_up(plan, state);
	close_field(plan);
}

void point_plan_give_up(struct point_plan *plan, enum value_state state)
{
	point_plan_add_step(plan, (struct point_step){ POINT_GIVE_UP, .outcome = state });
}

/* Adds a step that writes a new register. */
static struct operand compute(struct point_plan *plan, struct point_step step)
{
	if (plan->next_register == POINT_REGISTER_COUNT) {
		plan->overflowed = true;
		plan->next_register--;
	}
	step.to = plan->next_register++;
	point_plan_add_step(plan, step);
	return (struct operand){ step.to };
}

/* A step on A. */
static struct point_step step_on(const struct point_plan *plan, enum point_op op,
				 struct operand operand, u32 size)
{
	return (struct point_step){ op,
				    .a = operand.base,
				    .size = size,
				    .flags = plan->space,
				    .outcome = VALUE_WHOLE,
				    .constant = operand.addend };
}

static struct point_step move_of(struct operand value)
{
	return (struct point_step){ ARITH_ADD, .a = value.base, .b = POINT_ZERO,
				    .constant = value.addend };
}

u8 point_plan_hold(struct point_plan *plan, struct operand value)
{
	return value.addend ? compute(plan, move_of(value)).base : value.base;
}

struct operand point_plan_register(struct point_plan *plan, enum point_register number)
{
	if (number == POINT_THREAD_POINTER || number == POINT_COMM)
		plan->steps->flags |= SITE_NEEDS_THREAD;
	if (number == POINT_VECTORS ||
	    (number == POINT_THREAD_POINTER && arch_native()->saves_thread_pointer_with_vectors))
		plan->steps->flags |= SITE_NEEDS_VECTORS;
	return (struct operand){ number };
}

struct operand point_plan_vector(struct point_plan *plan, u32 offset)
{
	struct operand area = point_plan_register(plan, POINT_VECTORS);
	struct point_step step = step_on(plan, POINT_LOAD, operand_plus(area, offset), 8);

	step.flags = SPACE_KERNEL;
	return compute(plan, step);
}

struct operand point_plan_calculate(struct point_plan *plan, enum arithmetic_op op,
				    struct operand a, struct operand b)
{
	if (operand_is_constant(a) && operand_is_constant(b))
		return operand_constant(arithmetic(op, a.addend, b.addend));
	if (op == ARITH_ADD && operand_is_constant(a))
		return operand_plus(b, a.addend);
	if ((op == ARITH_ADD || op == ARITH_SUBTRACT) && operand_is_constant(b))
		return operand_plus(a, op == ARITH_ADD ? b.addend : -b.addend);
	if (op >= ARITH_OR && op <= ARITH_SHIFT_SIGNED && operand_is_constant(b) && !b.addend)
		return a;

	u8 first = point_plan_hold(plan, a);

	return compute(plan,
		       (struct point_step){ op, .a = first, .b = b.base, .constant = b.addend });
}

struct operand point_plan_extract(struct point_plan *plan, struct operand value,
				  unsigned int bit_offset, unsigned int bit_size, bool is_signed)
{
	if (!is_signed && !bit_offset && bit_size < 64)
		return point_plan_calculate(plan, ARITH_AND, value,
					    operand_constant((1ULL << bit_size) - 1));
	value = point_plan_calculate(plan, ARITH_SHIFT_LEFT, value,
				     operand_constant(64 - bit_offset - bit_size));
	return point_plan_calculate(plan, is_signed ? ARITH_SHIFT_SIGNED : ARITH_SHIFT_RIGHT, value,
				    operand_constant(64 - bit_size));
}

struct operand point_plan_load(struct point_plan *plan, struct operand address, unsigned int size)
{
	return compute(plan, step_on(plan, POINT_LOAD, address, MIN(size, 8)));
}

struct operand point_plan_take(struct point_plan *plan, const void *what)
{
	size_t index = 0;

	while (index < plan->taken_count && plan->taken[index] != what)
		index++;
	if (index == KEPT_WORD_LIMIT)
		plan->overflowed = true;
	else if (index == plan->taken_count)
		APPEND(plan->taken, plan->taken_count, what);
	return compute(plan, (struct point_step){ POINT_TAKE, .offset = index });
}

struct operand point_plan_variable(struct point_plan *plan, struct operand value)
{
	return compute(plan, move_of(value));
}

void point_plan_assign(struct point_plan *plan, struct operand variable, struct operand value)
{
	struct point_step step = move_of(value);

	step.to = variable.base;
	point_plan_add_step(plan, step);
}

size_t point_plan_jump_if(struct point_plan *plan, struct operand condition)
{
	return point_plan_add_step(plan, step_on(plan, POINT_JUMP_IF, condition, 0));
}

size_t point_plan_jump_unless(struct point_plan *plan, struct operand condition)
{
	return point_plan_add_step(plan, step_on(plan, POINT_JUMP_UNLESS, condition, 0));
}

void point_plan_land(struct point_plan *plan, size_t jump)
{
	plan->steps[jump].jump = (s32)(plan->step_count - jump);
}

void point_plan_jump_back(struct point_plan *plan, size_t step)
{
	size_t jump = point_plan_jump_if(plan, operand_constant(true));

	plan->steps[jump].jump = (s32)(step - jump);
}

bool point_plan_catch(struct point_plan *plan, size_t first, struct operand *state, size_t *skip)
{
	bool can_fail = false;

	for (size_t i = first, end = plan->step_count; i < end; i++) {
		u8 op = plan->steps[i].op;

		if (plan->steps[i].jump || (op != POINT_LOAD && op != POINT_TAKE &&
					    op != POINT_PUT_MEMORY && op != POINT_GIVE_UP))
			continue;
		if (!can_fail)
			*skip = point_plan_jump_if(plan, operand_constant(true));
		can_fail = true;
		plan->steps[i].state = POINT_NO_STATE;
		point_plan_land(plan, i);
	}
	if (can_fail)
		*state = point_plan_get_data(plan, operand_constant(POINT_NO_STATE), 1);
	return can_fail;
}

static bool counts_from_field(const struct point_plan *plan, u32 offset)
{
	return plan->field && plan->base == POINT_ZERO && offset < POINT_DATA_LIMIT;
}

/* Damaged debug information may describe more than the field has. */
static u32 size_within_field(const struct point_plan *plan, u32 offset, u32 size)
{
	u32 limit = counts_from_field(plan, offset) ? plan->field->type->size : POINT_DATA_LIMIT;

	return offset < limit ? MIN(size, limit - offset) : 0;
}

static u32 place_of(const struct point_plan *plan, u32 offset)
{
	return (counts_from_field(plan, offset) ? plan->field->offset : 0) + offset;
}

static void put(struct point_plan *plan, u32 place, struct point_step step)
{
	step.offset = place;
	step.to = place < POINT_DATA_LIMIT ? plan->base : POINT_ZERO;
	point_plan_add_step(plan, step);
}

void point_plan_put_value(struct point_plan *plan, u32 offset, u32 size, struct operand value)
{
	size = size_within_field(plan, offset, MIN(size, 8));
	if (size)
		put(plan, place_of(plan, offset), step_on(plan, POINT_PUT_VALUE, value, size));
}

void point_plan_put_memory(struct point_plan *plan, u32 offset, u32 size, struct operand address)
{
	size = size_within_field(plan, offset, size);
	if (size || !offset)
		put(plan, place_of(plan, offset), step_on(plan, POINT_PUT_MEMORY, address, size));
}

void point_plan_put_bytes(struct point_plan *plan, u32 offset, u32 size, const void *bytes)
{
	for (u32 done = 0; done < size; done += 8) {
		u64 word = 0;

		memcpy(&word, (const u8 *)bytes + done, MIN(size - done, 8));
		point_plan_put_value(plan, offset + done, size - done, operand_constant(word));
	}
}

static void put_string(struct point_plan *plan, u32 offset, struct point_step step, u32 limit)
{
	step.size = MIN(limit, POINT_FIXED_LIMIT - 2);
	if (!counts_from_field(plan, offset) ||
	    size_within_field(plan, offset, sizeof(struct string_slot)) ==
		    sizeof(struct string_slot))
		put(plan, place_of(plan, offset), step);
}

void point_plan_put_string(struct point_plan *plan, u32 offset, struct operand address)
{
	put_string(plan, offset, step_on(plan, POINT_PUT_STRING, address, 0), plan->string_limit);
}

void point_plan_put_run(struct point_plan *plan, u32 offset, struct operand address,
			struct operand length, u32 limit)
{
	struct point_step step = step_on(plan, POINT_PUT_TEXT, address, 0);

	step.b = point_plan_hold(plan, length);
	put_string(plan, offset, step, limit);
}

void point_plan_put_zeros(struct point_plan *plan, u32 offset, struct operand length, u32 limit)
{
	enum point_space space = plan->space;

	plan->space = SPACE_ZEROS;
	point_plan_put_run(plan, offset, operand_constant(1), length, limit);
	plan->space = space;
}

void point_plan_put_literal(struct point_plan *plan, u32 offset, const char *text, size_t length)
{
	size_t kept = MIN(length, MIN(plan->string_limit, POINT_FIXED_LIMIT / 2));
	u32 size = plan->point->fixed_size + plan->literal_size;

	kept = MIN(kept, POINT_FIXED_LIMIT - size);

	struct string_slot slot = { size, kept, kept < length ? VALUE_CUT : VALUE_WHOLE };

	/* Its bytes go after the fields, among the site's fixed ones. */
	for (size_t done = 0; done < kept; done += 8) {
		u64 word = 0;

		memcpy(&word, text + done, MIN(kept - done, 8));
		put(plan, size + done,
		    step_on(plan, POINT_PUT_VALUE, operand_constant(word), MIN(kept - done, 8)));
	}
	plan->literal_size += kept;
	point_plan_put_bytes(plan, offset, sizeof(slot), &slot);
}

void point_plan_put_hole(struct point_plan *plan, u32 offset, u32 size)
{
	u32 grain = field_hole_size(plan->field);

	size = size_within_field(plan, offset, size);
	if (!size)
		return;
	if (!grain || plan->base != POINT_ZERO)
		return point_plan_give_up(plan, VALUE_OPTIMISED_OUT);

	u32 place = field_state_offset(plan->field) + 1, next_register = plan->next_register;
	struct operand holes = operand_constant(plan->holes);
	u64 more = 0;

	for (u32 bit = offset / grain; bit <= (offset + size - 1) / grain; bit++)
		more |= 1ULL << bit;
	if (plan->has_branches)
		holes = point_plan_get_data(plan, operand_constant(place), 8);
	plan->holes |= more;
	put(plan, place,
	    step_on(plan, POINT_PUT_VALUE, point_plan_apply(plan, holes, ARITH_OR, more), 8));
	plan->next_register = next_register;
}

struct operand point_plan_grow(struct point_plan *plan, struct operand bytes)
{
	return compute(plan, step_on(plan, POINT_GROW, bytes, 0));
}

struct operand point_plan_get_data(struct point_plan *plan, struct operand offset,
				   unsigned int size)
{
	return compute(plan, step_on(plan, POINT_GET, offset, size));
}

struct operand point_plan_place(const struct point_plan *plan, u32 offset)
{
	return (struct operand){ offset < POINT_DATA_LIMIT ? plan->base : POINT_ZERO,
				 place_of(plan, offset) };
}

struct operand point_plan_get(struct point_plan *plan, u32 offset, unsigned int size)
{
	return point_plan_get_data(plan, point_plan_place(plan, offset), size);
}
