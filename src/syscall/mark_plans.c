#include "syscall/mark_plans.h"

#include <string.h>

#include "abi/mark.h"
#include "base/memory.h"

static const struct {
	const char *name;
	enum mark_role role;
} roles[] = {
	{ "prctl", ROLE_PRCTL },	   { "access", ROLE_LOOK_UP },
	{ "stat", ROLE_LOOK_UP },	   { "stat64", ROLE_LOOK_UP },
	{ "faccessat", ROLE_LOOK_UP_AT },  { "faccessat2", ROLE_LOOK_UP_AT },
	{ "newfstatat", ROLE_LOOK_UP_AT }, { "fstatat64", ROLE_LOOK_UP_AT },
	{ "statx", ROLE_LOOK_UP_AT },	   { "open", ROLE_OPEN },
	{ "openat", ROLE_OPEN_AT },	   { "openat2", ROLE_OPEN_ANY },
	{ "creat", ROLE_OPEN_ANY },	   { "write", ROLE_WRITE },
	{ "pwrite64", ROLE_WRITE },	   { "writev", ROLE_WRITE_VECTOR },
	{ "pwritev", ROLE_WRITE_VECTOR },  { "pwritev2", ROLE_WRITE_VECTOR },
	{ "sendfile", ROLE_SEND },	   { "sendfile64", ROLE_SEND },
	{ "splice", ROLE_SPLICE },	   { "copy_file_range", ROLE_SPLICE },
	{ "close", ROLE_CLOSE },	   { "dup2", ROLE_REPLACE },
	{ "dup3", ROLE_REPLACE },
};

enum {
	COPIED = FETCH_FIRST_TEMPORARY, /* and its end */
	VECTOR = COPIED + 2,		/* likewise */
	ADDRESS = VECTOR + 2,
	SIZE,
};

/* Copies in as many pieces as it takes. Returns the step that jumps once no more can be copied. */
static u32 plan_bytes(struct plan_builder *builder, u8 address, u8 size)
{
	u32 copy = plan_emit(builder,
			     (struct fetch_step){ FETCH_COPY, COPIED, address, size,
						  .constant = builder->program->piece_limit });

	plan_assign(builder, COPIED, ARITH_SUBTRACT, COPIED + 1, register_operand(COPIED));
	plan_assign(builder, address, ARITH_ADD, address, register_operand(COPIED));
	plan_assign(builder, size, ARITH_SUBTRACT, size, register_operand(COPIED));
	plan_jump_back(builder, copy);
	return copy;
}

static u32 plan_vector(struct plan_builder *builder, u32 word)
{
	u32 first = plan_here(builder);

	plan_assign(builder, SIZE, ARITH_MULTIPLY, MARKING_VECTOR_LENGTH,
		    constant_operand(2ULL * word));
	plan_emit(builder, (struct fetch_step){ FETCH_COPY, VECTOR, MARKING_ADDRESS, SIZE,
						.constant = builder->program->piece_limit });

	/* The step's jump is 0, which ends the plan. */
	u32 next =
		plan_emit(builder, (struct fetch_step){ FETCH_JUMP_EQUAL, 0, VECTOR, VECTOR + 1 });

	plan_emit(builder, (struct fetch_step){ FETCH_JUMP_ABOVE, 0, VECTOR, VECTOR + 1 });
	plan_emit(builder, (struct fetch_step){ FETCH_LOAD, ADDRESS, VECTOR, VECTOR + 1, word });
	plan_emit(builder, (struct fetch_step){ FETCH_LOAD, SIZE, VECTOR, VECTOR + 1, word,
						.constant = word });
	plan_assign(builder, VECTOR, ARITH_ADD, VECTOR, constant_operand(2ULL * word));
	plan_aim(builder, plan_bytes(builder, ADDRESS, SIZE), next);
	return first;
}

static enum mark_role role_of(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(roles); i++) {
		if (*name == *roles[i].name && !strcmp(name, roles[i].name))
			return roles[i].role;
	}
	return ROLE_NONE;
}

void plan_marks(struct plan_builder *builder)
{
	u32 bytes = plan_bytes(builder, MARKING_ADDRESS, MARKING_SIZE);
	u32 string = plan_emit(
		builder, (struct fetch_step){ FETCH_STRING, COPIED, MARKING_ADDRESS, MARKING_SIZE,
					      .constant = builder->program->piece_limit });

	plan_emit(builder, (struct fetch_step){ FETCH_END });
	for (u32 abi = ABI_NATIVE; abi <= ABI_COMPAT; abi++) {
		u32 vector = plan_vector(builder, abi_is_32_bit(abi) ? sizeof(u32) : sizeof(u64));

		for (u32 slot = 0; slot < SYSCALL_SLOTS; slot++) {
			struct call_plans *plans = &builder->program->calls[abi][slot];

			plans->mark_role = role_of(abi_descriptions[abi].calls[slot].name);
			plans->mark_plan = plans->mark_role == ROLE_WRITE_VECTOR ? vector : bytes;
			if (plans->mark_role == ROLE_LOOK_UP || plans->mark_role == ROLE_LOOK_UP_AT)
				plans->mark_plan = string;
		}
	}
}
