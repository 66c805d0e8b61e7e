#include "probe/plan/tracepoint_plan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/tracepoint.h"

#define COMMON_PID_OFFSET 4
#define NOWHERE UINT32_MAX

/*
 * Newer kernels follow a system call's argument NAME with its contents in __NAME_val, but not in
 * the record that they give a BPF program. Returns that argument, if the contents are a string.
 */
static const struct point_field *string_argument(const struct point *point,
						 const struct point_field *field)
{
	int length = MAX((int)strlen(field->name) - (int)strlen("___val"), 0);
	char *name = format_string("%.*s", length, field->name + (length ? strlen("__") : 0));
	char *use = format_string("__get_str(%s)", field->name);
	const struct point_field *argument =
		strstr(point->format, use) ? point_find_field(point, name) : NULL;

	free(name);
	free(use);
	return argument;
}

static void put_call_string(struct point_plan *plan, const struct point_field *field,
			    const struct point_field *argument)
{
	point_plan_begin_field(plan, NULL);
	point_plan_put_value(plan, field->offset, sizeof(u32), operand_constant(NOWHERE));

	struct operand address = point_plan_get(plan, argument->offset, sizeof(u64));

	plan->space = SPACE_USER;
	point_plan_put_string(plan, POINT_LASTING_SLOT, address);

	struct operand state = point_plan_get(plan, POINT_LASTING_SLOT + SLOT_STATE, 1);

	point_plan_jump_if(plan, operand_plus(state, -VALUE_WHOLE));
	/* A location's size counts the NUL. */
	point_plan_put_value(
		plan, field->offset, sizeof(u32),
		operand_plus(point_plan_get(plan, POINT_LASTING_SLOT, sizeof(u32)), 1 << 16));
	point_plan_end_field(plan);
}

static void put_dynamic(struct point_plan *plan, const struct point_field *field)
{
	point_plan_add_step(plan,
			    (struct point_step){ POINT_PUT_DYNAMIC, .offset = field->offset,
						 .constant = field->place == PLACE_REL_LOC
								     ? field->offset + sizeof(u32)
								     : 0 });
}

/* The kernel has put something else where the common fields belong. */
static void put_fixed(struct point_plan *plan, u32 size)
{
	struct operand record = point_plan_register(plan, POINT_CONTEXT);

	point_plan_begin_field(plan, NULL);
	point_plan_put_value(plan, 0, sizeof(u16), operand_constant(tracepoint_id(plan->point)));
	point_plan_put_value(plan, COMMON_PID_OFFSET, sizeof(u32),
			     point_plan_register(plan, POINT_TID));
	if (size > TRACEPOINT_HEADER_SIZE)
		point_plan_put_memory(plan, TRACEPOINT_HEADER_SIZE, size - TRACEPOINT_HEADER_SIZE,
				      operand_plus(record, TRACEPOINT_HEADER_SIZE));
	point_plan_end_field(plan);
}

void tracepoint_plan_init(struct point_plan *plan, struct point *point)
{
	bool is_call = !strcmp(point->system, "syscalls");
	u32 size = point->fixed_size;

	for (size_t i = 0; is_call && i < point->field_count; i++) {
		if (point->fields[i].place != PLACE_FIXED)
			size = MIN(size, point->fields[i].offset);
	}
	point_plan_init(plan, point, SPACE_KERNEL);
	put_fixed(plan, size);
	for (struct point_field *field = point->fields; field < point->fields + point->field_count;
	     field++) {
		if (field->place == PLACE_FIXED)
			continue;

		const struct point_field *argument = is_call ? string_argument(point, field) : NULL;

		if (!is_call) {
			put_dynamic(plan, field);
		} else if (argument) {
			put_call_string(plan, field, argument);
		} else {
			memmove(field, field + 1,
				(point->fields + --point->field_count - field) * sizeof(*field));
			field--;
		}
	}
}
