#include "probe/plan/filter_subject.h"

static struct operand data_at(struct point_plan *plan, u32 offset, unsigned int size)
{
	return point_plan_get_data(plan, operand_constant(offset), size);
}

bool subject_enter(struct filter_subject *subject, u64 index)
{
	static const struct value_type byte = { VALUE_INTEGER, 1 };
	const struct value_type *type = subject->type;

	if (subject->hop_count == FILTER_HOP_LIMIT || index >= POINT_DATA_LIMIT)
		return false;
	subject->hops[subject->hop_count++] = (struct filter_hop){ type, subject->offset, index };
	if (type->kind == VALUE_VARIANT) {
		subject->type = type->members[index].type;
		subject->offset += type->members[index].offset;
	} else {
		subject->type = type->kind == VALUE_LIST ? type->element : &byte;
		subject->offset = index * subject->type->size;
	}
	return true;
}

bool subject_enter_content(struct filter_subject *subject)
{
	const struct value_type *type = subject->type;

	return type->kind == VALUE_VARIANT && type->flags & VALUE_UNTAGGED && type->count > 1 &&
	       subject_enter(subject, 1);
}

struct operand open_slot(struct point_plan *plan, struct operand slot, struct operand *size)
{
	struct operand state = point_plan_get_data(plan, operand_plus(slot, SLOT_STATE), 1);

	state = point_plan_calculate(plan, ARITH_SHIFT_LEFT, operand_constant(1), state);
	point_plan_jump_unless(
		plan, point_plan_apply(plan, state, ARITH_AND, 1 << VALUE_WHOLE | 1 << VALUE_CUT));
	*size = point_plan_get_data(plan, operand_plus(slot, SLOT_LENGTH), 2);
	return point_plan_get_data(plan, operand_plus(slot, SLOT_START), 2);
}

struct operand open_variant(struct point_plan *plan, struct operand tag)
{
	struct operand state = point_plan_get_data(
		plan, operand_plus(tag, offsetof(struct variant_tag, state)), 2);

	point_plan_jump_if(plan, operand_plus(state, -VALUE_WHOLE));
	return point_plan_get_data(plan, operand_plus(tag, offsetof(struct variant_tag, index)), 2);
}

/* Returns false if the way leaves the field's own bytes. */
static bool take_hops(struct point_plan *plan, struct filter_subject *subject)
{
	bool is_inside = true;

	for (u32 i = 0; i < subject->hop_count; i++) {
		const struct filter_hop *hop = &subject->hops[i];
		struct operand place = operand_plus(subject->base, hop->offset), size;
		u32 stride = hop->type->kind == VALUE_LIST ? hop->type->element->size : 1;

		if (hop->type->kind == VALUE_VARIANT) {
			point_plan_jump_if(plan,
					   operand_plus(open_variant(plan, place), -hop->index));
			continue;
		}
		subject->base = open_slot(plan, place, &size);
		point_plan_jump_if(
			plan, point_plan_apply(plan, size, ARITH_BELOW, (hop->index + 1) * stride));
		is_inside = false;
	}
	return is_inside;
}

void subject_reach(struct point_plan *plan, struct filter_subject *subject)
{
	const struct point_field *field = subject->field;

	subject->base = operand_constant(field ? field->offset : 0);
	if (!field || field->place != PLACE_CAPTURED)
		return;

	u32 state = field_state_offset(field), grain = field_hole_size(field);

	point_plan_jump_if(plan, operand_plus(data_at(plan, state, 1), -VALUE_WHOLE));
	if (!take_hops(plan, subject) || !grain || !subject->type->size ||
	    subject->type->kind == VALUE_VARIANT)
		return;

	u32 size = subject->bit_size ? (subject->bit_offset + subject->bit_size + 7U) / 8
				     : subject->type->size;
	u64 covered = ~0ULL << subject->offset / grain &
		      ~0ULL >> (63 - (subject->offset + size - 1) / grain);

	point_plan_jump_if(plan,
			   point_plan_apply(plan, data_at(plan, state + 1, 8), ARITH_AND, covered));
}

struct operand subject_locate(struct point_plan *plan, const struct filter_subject *subject,
			      struct operand *size)
{
	const struct point_field *field = subject->field;

	*size = operand_constant(subject->type->size);
	if (field->place == PLACE_FIXED || field->place == PLACE_CAPTURED)
		return operand_plus(subject->base, subject->offset);
	*size = data_at(plan, field->offset + 2, 2);
	if (subject->type->size)
		point_plan_jump_if(plan, point_plan_apply(plan, *size, ARITH_BELOW,
							  subject->offset + subject->type->size));
	return operand_plus(data_at(plan, field->offset, 2),
			    subject->offset +
				    (field->place == PLACE_REL_LOC ? field->offset + 4 : 0));
}
