/* Turns a field's source into the steps of a plan. */
#include "probe/values/field_source.h"
#include "probe/values/shape_steps.h"

static void put_comm(struct point_plan *plan)
{
	enum point_space space = plan->space;

	plan->space = SPACE_KERNEL;
	point_plan_put_memory(plan, 0, COMM_SIZE, point_plan_register(plan, POINT_COMM));
	plan->space = space;
}

void add_field_steps(struct point_plan *plan, const struct point_field *field,
		     const struct field_source *source, const struct value_scope *scope)
{
	struct emitter emitter = { plan, scope, &scope->inspection->arena };

	point_plan_begin_field(plan, field);
	if (source->kind == SOURCE_SHAPE)
		put_shape(&emitter, source->shape);
	else if (source->kind == SOURCE_OBJECT)
		put_shape(&emitter, &(struct shape){ SHAPE_BYTES, (struct value_type *)field->type,
						     source->location, field->type->size });
	else if (source->kind == SOURCE_COMM)
		put_comm(plan);
	else if (source->kind == SOURCE_CAST && !cast_takes_address(&source->cast) &&
		 !source->cast.bit_size)
		put_number(&emitter, 0, field->type->size, source->number);
	else if (source->kind == SOURCE_CAST)
		cast_put(&source->cast, plan, emit(&emitter, source->number),
			 scope->inspection->word_size);
	if (source->kind == SOURCE_MISMATCH || emitter.terms > TERM_BUDGET)
		point_plan_abandon_field(plan, VALUE_UNREADABLE);
	else
		point_plan_end_field(plan);
}
