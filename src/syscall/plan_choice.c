#include "syscall/plan_choice.h"

#include <stdlib.h>

#include "base/memory.h"

bool plan_if(struct plan_builder *builder, const struct member *member, bool active)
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

bool plan_switch(struct plan_builder *builder, const struct member *member, bool active)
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
