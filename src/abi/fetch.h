/*
 * Fetch plans: short programs that say which memory to copy into a record. They never format, and
 * they follow pointers only through bytes already copied, so a decoder sees what the plan saw.
 */
#pragma once

#include "abi/machine.h"

enum fetch_register {
	FETCH_ARG0 = 0, /* six of them */
	FETCH_RESULT = CALL_ARG_COUNT,
	FETCH_STACK_POINTER,
	FETCH_ZERO,
	FETCH_ALL_ONES,
	FETCH_FIRST_TEMPORARY,
	FETCH_REGISTER_COUNT = 64,
};

enum fetch_op {
	FETCH_END,

	/*
	 * Copy min(r[b], constant) bytes from address r[a] into a new piece, whose bounds in the
	 * record go to r[to] and r[to + 1]. Jump if that is nothing. A string ends after its NUL.
	 */
	FETCH_COPY,
	FETCH_STRING,

	/* r[to] = `width` copied bytes at r[a] + constant, or 0 if they would pass r[b]. */
	FETCH_LOAD,

	/* Describe descriptor r[a] to the depth `width`; r[to] = its socket's family << 16 |
	 * protocol. */
	FETCH_DESCRIPTOR,

	/* r[to] = r[a] OP (r[b] + constant). MIN is unsigned, LESS signed. */
	FETCH_ADD,
	FETCH_SUBTRACT,
	FETCH_MULTIPLY,
	FETCH_DIVIDE,
	FETCH_AND,
	FETCH_OR,
	FETCH_SHIFT_LEFT,
	FETCH_SHIFT_RIGHT,
	FETCH_SHIFT_SIGNED,
	FETCH_MIN,
	FETCH_EQUAL,
	FETCH_LESS,

	/* Jump if r[a] OP (r[b] + constant), unsigned. */
	FETCH_JUMP_EQUAL,
	FETCH_JUMP_UNEQUAL,
	FETCH_JUMP_ABOVE,
};

/* Step 0 is FETCH_END, so a plan or a successor of 0 means "done". */
struct fetch_step {
	u8 op;
	u8 to;
	u8 a;
	u8 b;
	u32 width;
	u32 next;
	u32 jump;
	u64 constant;
};

/*
 * A table of calls has the system calls by number, with the last slot for all higher numbers; then
 * what i386's socketcall and ipc stand for, by their first argument; then io_uring's operations.
 */
#define SYSCALL_SLOTS 512
#define SUBCALL_SLOTS 32
#define SOCKETCALL_FIRST_SLOT SYSCALL_SLOTS
#define IPC_FIRST_SLOT (SOCKETCALL_FIRST_SLOT + SUBCALL_SLOTS)
#define URING_FIRST_SLOT (IPC_FIRST_SLOT + SUBCALL_SLOTS)
#define URING_SLOTS 128
#define CALL_SLOTS (URING_FIRST_SLOT + URING_SLOTS)

#define I386_SOCKETCALL 102
#define I386_IPC 117

enum call_action {
	CALL_SELECTED = 1,
	CALL_EXECS = 2,
	CALL_EXECS_AT = 4, /* with a directory before the path */
	CALL_KNOWN = 8,

	/* The plan is empty, or one copy whose operands are arguments, the result or all ones. */
	CALL_QUICK_ENTRY = 16,
	CALL_QUICK_SUCCESS = 32,
	CALL_QUICK_FAILURE = 64,
};

struct call_plans {
	u8 actions;
	u8 argument_count;
	u8 mark_role; /* see abi/mark.h */
	u8 mark_plan;
	u32 entry;
	u32 success;
	u32 failure;
};

static inline u32 call_slot(u64 number)
{
	return number < SYSCALL_SLOTS ? number : SYSCALL_SLOTS - 1;
}

static inline bool result_is_error(s64 result)
{
	return result < 0 && result >= -4095;
}

/* All that a back end needs to know of the calls. */
struct fetch_program {
	struct call_plans calls[ABI_COUNT][CALL_SLOTS];
	struct fetch_step *steps;
	u32 step_count;
	u32 piece_limit; /* no step copies more */
	u32 traces_uring : 1;
	u32 describes_descriptors : 1;
	u32 describes_paths : 1;
	u32 describes_details : 1;
};

/* A running plan. Offsets count from the start of the buffer that holds the record. */
struct fetch_state {
	u64 r[FETCH_REGISTER_COUNT];
	u32 step;
	u32 used;
	u32 limit;
	u32 out_of_room;
	u32 resuming; /* a step that takes several turns is under way */
	u32 fault_count;
	u32 noted_fault; /* the ordinal of the fault whose address to keep */
	u32 unused;
	u64 fault_address;
	u64 walk[3]; /* for FETCH_DESCRIPTOR */
};

static inline u64 fetch_calculate(u32 op, u64 a, u64 b)
{
	switch (op) {
	case FETCH_ADD:
		return a + b;
	case FETCH_SUBTRACT:
		return a - b;
	case FETCH_MULTIPLY:
		return a * b;
	case FETCH_DIVIDE:
		return b ? a / b : 0;
	case FETCH_AND:
		return a & b;
	case FETCH_OR:
		return a | b;
	case FETCH_SHIFT_LEFT:
		return a << (b & 63);
	case FETCH_SHIFT_RIGHT:
		return a >> (b & 63);
	case FETCH_SHIFT_SIGNED:
		return (s64)a >> (b & 63);
	case FETCH_MIN:
		return a < b ? a : b;
	case FETCH_EQUAL:
	case FETCH_JUMP_EQUAL:
		return a == b;
	case FETCH_LESS:
		return (s64)a < (s64)b;
	case FETCH_JUMP_UNEQUAL:
		return a != b;
	default:
		return a > b;
	}
}
