/*
 * Builds the steps for one site of a point. Add all fields to the point first. Then, for each
 * field that the site has: begin it, compute operands, put its bytes, and end it. A field that is
 * never put is optimised out; a load that fails marks its field unreadable and skips the rest of
 * it.
 */
#pragma once

#include "abi/point_steps.h"
#include "event/point.h"

#define POINT_STRING_LIMIT 4096	  /* unless a plan is given another */
#define POINT_NO_BYTES UINT32_MAX /* a limit of 0, where 0 stands for that default */

#define SLOT_START offsetof(struct string_slot, offset)
#define SLOT_LENGTH offsetof(struct string_slot, size)
#define SLOT_STATE offsetof(struct string_slot, state)

static inline u32 point_string_limit(u32 asked)
{
	return asked == POINT_NO_BYTES ? 0 : asked ?: POINT_STRING_LIMIT;
}

/* A register plus a constant. Those that steps compute are valid until their field ends. */
struct operand {
	u8 base;
	u64 addend;
};

struct point_plan {
	const struct point *point;
	enum point_space space; /* of the loads and copies that follow; may be changed */
	u32 string_limit;	/* likewise */
	struct point_step *steps;
	size_t step_count;
	const void **taken; /* what point_plan_take() was given */
	size_t taken_count;

	const struct point_field *field;
	size_t field_start;
	u32 next_register;
	u32 literal_size;
	u64 holes;
	bool overflowed;
	bool has_branches; /* a step that marks a hole may be skipped */

	/* Unless this is POINT_ZERO, offsets count from the place in the data that it holds. */
	u8 base;
};

void point_plan_init(struct point_plan *plan, const struct point *point, enum point_space space);
void point_plan_free(struct point_plan *plan);

/* Adds the last step, which keeps the hits for which `keep` is not 0. */
void point_plan_end(struct point_plan *plan, struct operand keep);

/* In probe/plan/filter.c: ends it with a filter, or NULL. Errors show their place in the filter. */
bool point_plan_finish(struct point_plan *plan, const char *filter, struct error *error);

/*
 * Likewise, but first has `put_fields` add their steps. `string_limit` may be 0 for the default. A
 * lower one does not change what the filter sees, so `put_fields` may be called twice.
 */
bool point_plan_complete(struct point_plan *plan, u32 string_limit, const char *filter,
			 void (*put_fields)(struct point_plan *plan, void *context), void *context,
			 struct error *error);

void point_plan_begin_field(struct point_plan *plan, const struct point_field *field);

/* Returns false, and leaves the field unreadable, if it needed more than about 230 operands. */
bool point_plan_end_field(struct point_plan *plan);

/* Ends the field and drops its steps. `state` is VALUE_OPTIMISED_OUT or VALUE_UNREADABLE. */
void point_plan_abandon_field(struct point_plan *plan, enum value_state state);

static inline struct operand operand_constant(u64 value)
{
	return (struct operand){ POINT_ZERO, value };
}

static inline bool operand_is_constant(struct operand operand)
{
	return operand.base == POINT_ZERO;
}

static inline struct operand operand_plus(struct operand operand, u64 addend)
{
	return (struct operand){ operand.base, operand.addend + addend };
}

/* A global is at POINT_SITE plus (its address in the file - the site's address in the file). */
struct operand point_plan_register(struct point_plan *plan, enum point_register number);

/* 64 bits of the saved vector registers; see struct arch's vector_offset. It fails as a load does.
 */
struct operand point_plan_vector(struct point_plan *plan, u32 offset);

/* Constants are folded, and adding one takes no step. */
struct operand point_plan_calculate(struct point_plan *plan, enum arithmetic_op op,
				    struct operand a, struct operand b);

static inline struct operand point_plan_apply(struct point_plan *plan, struct operand a,
					      enum arithmetic_op op, u64 b)
{
	return point_plan_calculate(plan, op, a, operand_constant(b));
}

/* The `bit_size` bits from `bit_offset` on, extended to 64. */
struct operand point_plan_extract(struct point_plan *plan, struct operand value,
				  unsigned int bit_offset, unsigned int bit_size, bool is_signed);

/* 1 to 8 bytes, zero-extended. */
struct operand point_plan_load(struct point_plan *plan, struct operand address, unsigned int size);

/* At a return: a word that the call's entry is to keep. It fails as a load does. */
struct operand point_plan_take(struct point_plan *plan, const void *what);

/* Forward branches. A variable carries a value out of them; it starts as `value`. */
struct operand point_plan_variable(struct point_plan *plan, struct operand value);
void point_plan_assign(struct point_plan *plan, struct operand variable, struct operand value);
size_t point_plan_jump_if(struct point_plan *plan, struct operand condition);
size_t point_plan_jump_unless(struct point_plan *plan, struct operand condition);
void point_plan_land(struct point_plan *plan, size_t jump); /* it goes to the next step */

void point_plan_jump_back(struct point_plan *plan, size_t step);

/*
 * Makes the steps from `first` on that fail or give up go to the steps that are added next, with
 * their reason in `state`, and leave the field's state alone. Otherwise these are skipped by
 * `skip`, which the caller lands. Returns false, and adds nothing, if no step can fail.
 */
bool point_plan_catch(struct point_plan *plan, size_t first, struct operand *state, size_t *skip);

/* These fill the field, in any number of pieces. `offset` counts from the field's start. */
void point_plan_put_value(struct point_plan *plan, u32 offset, u32 size, struct operand value);
void point_plan_put_memory(struct point_plan *plan, u32 offset, u32 size, struct operand address);
void point_plan_put_bytes(struct point_plan *plan, u32 offset, u32 size, const void *bytes);

/* Fills a VALUE_STRING. If the string is NULL or unreadable, the rest of the field is unharmed. */
void point_plan_put_string(struct point_plan *plan, u32 offset, struct operand address);

/* The same for `length` bytes of memory, or zeros, which are cut at `limit`; and for a constant. */
void point_plan_put_run(struct point_plan *plan, u32 offset, struct operand address,
			struct operand length, u32 limit);
void point_plan_put_zeros(struct point_plan *plan, u32 offset, struct operand length, u32 limit);
void point_plan_put_literal(struct point_plan *plan, u32 offset, const char *text, size_t length);

/* Gives the field this state and skips the rest of it. For use behind a jump. */
void point_plan_give_up(struct point_plan *plan, enum value_state state);

/*
 * These bytes are optimised out. A field that is no array, chars or struct is then so as a whole.
 */
void point_plan_put_hole(struct point_plan *plan, u32 offset, u32 size);

/* 1 to 8 bytes that were put before, such as a member that points to a string. */
struct operand point_plan_get(struct point_plan *plan, u32 offset, unsigned int size);

/* Where in the data such an offset is. */
struct operand point_plan_place(const struct point_plan *plan, u32 offset);

/* Makes the data so many bytes longer, if there is room, and returns its size. */
struct operand point_plan_grow(struct point_plan *plan, struct operand bytes);

static inline struct operand point_plan_data_size(struct point_plan *plan)
{
	return point_plan_grow(plan, operand_constant(0));
}

/* For filters and tracepoints. Outside a field, the offsets above count from the data's start. */
u8 point_plan_hold(struct point_plan *plan, struct operand value); /* a register with it */
struct operand point_plan_get_data(struct point_plan *plan, struct operand offset,
				   unsigned int size);
size_t point_plan_add_step(struct point_plan *plan, struct point_step step);
