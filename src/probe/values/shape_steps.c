/*
 * A string or a list is a slot, and bytes after the hit's fixed part. Where the elements are more
 * than their bytes, a loop fills them in, with the plan's base at each in turn.
 */
#include "probe/values/shape_steps.h"

#include <sys/param.h>

#include "probe/values/case_steps.h"
#include "probe/values/phrase_steps.h"

#define LITERAL_LIMIT 4096

static void put_part(struct emitter *emitter, const struct shape *shape, u32 offset,
		     bool is_copied);

/* Drops the steps that would only change bits which are not stored. */
static const struct term *lowest_bytes(const struct term *term, u32 size)
{
	u64 mask = size < 8 ? (1ULL << 8 * size) - 1 : -1ULL;

	while (term && term->op == ARITH_AND && term_is_constant(term->b) &&
	       (term->b->constant & mask) == mask)
		term = term->a;
	return term;
}

void put_number(struct emitter *emitter, u32 offset, u32 size, const struct term *term)
{
	term = lowest_bytes(term, size);
	if (!term)
		point_plan_put_hole(emitter->plan, offset, size);
	else if (term->op == TERM_LOAD && term->size == size)
		point_plan_put_memory(emitter->plan, offset, size, emit(emitter, term->a));
	else
		point_plan_put_value(emitter->plan, offset, size, emit(emitter, term));
}

static void put_parts(struct emitter *emitter, u32 offset, struct location whole, u32 size)
{
	struct location location = { 0 };

	location_add(emitter->arena, &location, 0, whole, 0, 8ULL * size);

	const struct part *part = location.parts, *end = part + location.count;

	for (u32 at = 0, length; at < size; at += length) {
		while (part < end && part->start + part->bits <= 8 * at)
			part++;
		if (part == end || part->start >= 8 * (at + 1)) {
			length = (part == end ? size : part->start / 8) - at;
			point_plan_put_hole(emitter->plan, offset + at, length);
			continue;
		}
		length = part->start <= 8 * at ? MAX((part->start + part->bits) / 8 - at, 1) : 1;
		if (part->kind == PART_MEMORY && length > 8 && part->start == 8 * at &&
		    !part->skipped) {
			point_plan_put_memory(emitter->plan, offset + at, length,
					      emit(emitter, part->term));
			continue;
		}
		length = MIN(length, 8);
		put_number(emitter, offset + at, length,
			   location_read(emitter->arena, location, 8 * at, 8 * length));
	}
}

/* A string that exists only in the debug information. */
static bool put_literal(struct emitter *emitter, u32 offset, struct location text)
{
	char *bytes = arena_allocate(emitter->arena, LITERAL_LIMIT, 1);

	for (size_t length = 0; length < LITERAL_LIMIT; length++) {
		const struct term *byte = location_read(emitter->arena, text, 8 * length, 8);

		if (!term_is_constant(byte))
			break;
		bytes[length] = (char)byte->constant;
		if (!bytes[length]) {
			point_plan_put_literal(emitter->plan, offset, bytes, length);
			return true;
		}
	}
	return false;
}

static void put_c_string(struct emitter *emitter, u32 offset, struct location text)
{
	const struct term *address = location_address(text);

	if (address)
		point_plan_put_string(emitter->plan, offset, emit(emitter, address));
	else if (emitter->plan->base != POINT_ZERO || !put_literal(emitter, offset, text))
		point_plan_give_up(emitter->plan, VALUE_OPTIMISED_OUT);
}

/* Fills the data from `start` to `end`. A list is cut once its elements have used their share. */
static void put_elements(struct emitter *emitter, const struct shape *shape, u32 offset,
			 struct operand start, struct operand end)
{
	struct point_plan *plan = emitter->plan;
	const struct shape *element = shape->parts[0];
	u32 size = element->type->size;
	struct operand index = point_plan_variable(plan, operand_constant(0));
	struct operand place = point_plan_variable(plan, start);
	size_t top = plan->step_count, to_cut = 0;
	size_t to_end = point_plan_jump_if(
		plan, point_plan_calculate(plan, ARITH_BELOW, end, operand_plus(place, size)));
	u8 base = plan->base;

	if (shape->kind == SHAPE_RUN)
		to_cut = point_plan_jump_unless(
			plan, point_plan_calculate(plan, ARITH_BELOW, point_plan_data_size(plan),
						   operand_plus(end, shape->share)));
	emitter_bind(emitter, shape->index, index);
	plan->base = place.base;
	put_part(emitter, element, 0, false);
	plan->base = base;
	point_plan_assign(plan, index, operand_plus(index, 1));
	point_plan_assign(plan, place, operand_plus(place, size));
	point_plan_jump_back(plan, top);
	if (to_cut) {
		point_plan_land(plan, to_cut);
		point_plan_put_value(plan, offset + SLOT_LENGTH, sizeof(u16),
				     point_plan_apply(plan, index, ARITH_MULTIPLY, size));
		point_plan_put_value(plan, offset + SLOT_STATE, sizeof(u32),
				     operand_constant(VALUE_CUT));
	}
	point_plan_land(plan, to_end);
}

static void put_run(struct emitter *emitter, const struct shape *shape, u32 offset)
{
	struct point_plan *plan = emitter->plan;
	struct operand address = emit(emitter, location_address(shape->location));
	struct operand count = emit(emitter, shape->count);

	if (shape->type->kind == VALUE_STRING)
		return point_plan_put_run(plan, offset, address, count, plan->string_limit);

	u32 size = shape->type->element->size, limit = MIN(plan->string_limit, shape->share / size);
	struct operand length = point_plan_apply(
		plan, point_plan_apply(plan, count, ARITH_MIN, limit + 1), ARITH_MULTIPLY, size);

	if (!shape->part_count)
		return point_plan_put_run(plan, offset, address, length, limit * size);

	/* A wild pointer fails once, and not for each element. */
	size_t to_empty = point_plan_jump_unless(plan, length);

	point_plan_load(plan, address, 1);
	point_plan_land(plan, to_empty);
	point_plan_put_zeros(plan, offset, length, limit * size);

	struct operand start = point_plan_get(plan, offset + SLOT_START, sizeof(u16));

	put_elements(emitter, shape, offset, start,
		     point_plan_calculate(plan, ARITH_ADD, start,
					  point_plan_get(plan, offset + SLOT_LENGTH, sizeof(u16))));
}

static void put_array(struct emitter *emitter, const struct shape *shape, u32 offset)
{
	const struct term *address = location_address(shape->location);
	struct operand start = point_plan_place(emitter->plan, offset);

	if (!address)
		return point_plan_put_hole(emitter->plan, offset, shape->type->size);
	emit(emitter, address);
	if (shape->type->size)
		put_elements(emitter, shape, offset, start, operand_plus(start, shape->type->size));
}

static void put_variant(struct emitter *emitter, const struct shape *shape, u32 offset)
{
	struct cases cases = { 0 };

	emit(emitter, shape->subject);
	for (size_t i = 0; i < shape->part_count; i++) {
		struct variant_tag tag = { i, VALUE_WHOLE };

		begin_case(emitter, &cases, shape->parts[i]->condition);
		point_plan_put_bytes(emitter->plan, offset, sizeof(tag), &tag);
		put_part(emitter, shape->parts[i], offset + shape->parts[i]->offset, false);
		end_case(emitter, &cases);
	}
	end_cases(emitter, &cases);
}

static void put_struct(struct emitter *emitter, const struct shape *shape, u32 offset,
		       bool is_copied)
{
	bool is_in_memory = location_address(shape->location);

	if (is_in_memory && !is_copied)
		put_parts(emitter, offset, shape->location, shape->size);
	for (size_t i = 0; i < shape->part_count; i++) {
		const struct shape *part = shape->parts[i];

		put_part(emitter, part, offset + part->offset, is_in_memory && part->is_copied);
	}
}

static void put_unguarded(struct emitter *emitter, const struct shape *shape, u32 offset,
			  bool is_copied)
{
	switch (shape->kind) {
	case SHAPE_BYTES:
		if (!is_copied)
			put_parts(emitter, offset, shape->location, shape->size);
		return;
	case SHAPE_C_STRING:
		return put_c_string(emitter, offset, shape->location);
	case SHAPE_PHRASE:
		return put_phrase(emitter, shape->phrase, offset);
	case SHAPE_RUN:
		return put_run(emitter, shape, offset);
	case SHAPE_ARRAY:
		return put_array(emitter, shape, offset);
	case SHAPE_STRUCT:
		return put_struct(emitter, shape, offset, is_copied);
	case SHAPE_VARIANT:
		return put_variant(emitter, shape, offset);
	}
}

/* A slot or a variant has a state of its own, so the rest of the value outlives its failure. */
static void put_part(struct emitter *emitter, const struct shape *shape, u32 offset, bool is_copied)
{
	struct emitter_mark mark = emitter_mark(emitter);
	struct point_plan *plan = emitter->plan;
	enum value_kind kind = shape->type->kind;
	size_t first = plan->step_count, skip;
	struct operand state;

	put_unguarded(emitter, shape, offset, is_copied);
	emitter_forget(emitter, mark);
	if ((kind != VALUE_STRING && kind != VALUE_LIST && kind != VALUE_VARIANT) ||
	    !point_plan_catch(plan, first, &state, &skip))
		return;

	size_t before = kind == VALUE_VARIANT ? offsetof(struct variant_tag, state) : SLOT_STATE;

	/* In both, the state is the second half. */
	point_plan_put_value(plan, offset, 2 * before,
			     point_plan_apply(plan, state, ARITH_SHIFT_LEFT, 8 * before));
	point_plan_land(plan, skip);
	emitter_forget(emitter, mark);
}

void put_shape(struct emitter *emitter, const struct shape *shape)
{
	if (!shape->location.count)
		return;
	if (shape->type->size)
		put_unguarded(emitter, shape, 0, false);
	else
		point_plan_give_up(emitter->plan, VALUE_WHOLE);
}
