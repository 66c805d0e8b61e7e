/* Emits fetch steps, and compiles expressions into them. */
#pragma once

#include "syscall/description.h"

enum plan_phase {
	PHASE_ENTRY,
	PHASE_SUCCESS,
	PHASE_FAILURE
};

enum operand_kind {
	OPERAND_CONSTANT,
	OPERAND_REGISTER,
	OPERAND_UNKNOWN, /* in this phase: the plan must capture enough for any value */
};

struct operand {
	enum operand_kind kind;
	u64 value;
};

/* Bytes that a plan has at hand: the argument registers, or copied ones from r[start] + offset. */
struct region {
	bool is_arguments;
	u8 start;
	u8 end;
	u32 offset;
};

struct plan_scope {
	const struct plan_scope *outer;
	struct region region;
	u32 size; /* 0: up to the region's end */
};

struct plan_builder {
	struct fetch_program *program;
	struct decode_limits limits;
	enum plan_phase phase;
	const struct plan_scope *scope;
	u32 next_register;
	struct operand budget;
	u32 captures; /* steps so far that add to the record */
};

static inline struct operand constant_operand(u64 value)
{
	return (struct operand){ OPERAND_CONSTANT, value };
}

static inline struct operand register_operand(u32 index)
{
	return (struct operand){ OPERAND_REGISTER, index };
}

/* The index of the next step. */
static inline u32 plan_here(const struct plan_builder *builder)
{
	return builder->program->step_count;
}

u32 plan_emit(struct plan_builder *builder, struct fetch_step step);
u8 plan_new_register(struct plan_builder *builder);
u8 plan_in_register(struct plan_builder *builder, struct operand operand);
void plan_assign(struct plan_builder *builder, u8 to, enum arithmetic_op op, u8 a,
		 struct operand b);
struct operand plan_calculate(struct plan_builder *builder, enum arithmetic_op op, struct operand a,
			      struct operand b);

/* Jumps return their step, for plan_land() to aim at the next one emitted. */
u32 plan_jump_if(struct plan_builder *builder, enum fetch_op op, struct operand a,
		 struct operand b);
u32 plan_jump(struct plan_builder *builder);
void plan_land(struct plan_builder *builder, u32 jump);
void plan_aim(struct plan_builder *builder, u32 jump, u32 target);
void plan_jump_back(struct plan_builder *builder, u32 target);

/* Copies at most `limit` bytes. Returns the step, which jumps if it copies nothing. */
u32 plan_copy(struct plan_builder *builder, enum fetch_op op, struct operand address,
	      struct operand size, u64 limit, struct region *copied);

struct operand plan_load(struct plan_builder *builder, struct region region, u32 size,
			 bool is_signed);
struct operand plan_describe_of(struct plan_builder *builder, struct operand descriptor,
				enum id_role role, struct operand owner);
void plan_task(struct plan_builder *builder, struct operand id, enum id_role role,
	       enum task_aspect aspect);

static inline struct operand plan_describe(struct plan_builder *builder, struct operand descriptor)
{
	return plan_describe_of(builder, descriptor, ID_CALLER, constant_operand(0));
}

struct operand plan_evaluate(struct plan_builder *builder, const struct expression *expression);

/* What an expression reads is a capture of its own only if the decoder will read it too. */
struct operand plan_evaluate_for(struct plan_builder *builder, const struct expression *expression,
				 bool active);
