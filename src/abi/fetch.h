/*
 * Fetch plans: short programs that say which memory to copy into a record. They never format, and
 * they follow pointers only through bytes already copied, so a decoder sees what the plan saw.
 */
#pragma once

#include "abi/arithmetic.h"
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

	/* r[to] = `width` copied bytes at r[a] + constant, of which any past r[b] are 0. */
	FETCH_LOAD,

	/*
	 * Describe descriptor r[a] to the depth `width`; r[to] = its socket's family << 16 |
	 * protocol. Its owner is r[b], in the enum id_role `constant`.
	 */
	FETCH_DESCRIPTOR,

	/* Describe the enum task_aspect `width` of the id r[a], in the role `constant`. */
	FETCH_TASK,

	/* Jump if r[a] OP (r[b] + constant), unsigned. */
	FETCH_JUMP_EQUAL,
	FETCH_JUMP_ABOVE,

	/* Any enum arithmetic_op: r[to] = r[a] OP (r[b] + constant). */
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
#define X32_CALL_BIT 0x40000000

enum call_action {
	CALL_SELECTED = 1,
	CALL_EXECS = 2,
	CALL_EXECS_AT = 4, /* with a directory before the path */
	CALL_KNOWN = 8,
	CALL_SETS_CLOCK = 16, /* or may */
	CALL_HIDDEN = 32,     /* selected only so that its thread's last call is known */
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

/* The first of the SUBCALL_SLOTS that a call stands for, or 0 if it only stands for itself. */
static inline u32 first_subcall_slot(u32 abi, u32 number)
{
	if (abi != ABI_I386)
		return 0;
	return number == I386_IPC	   ? IPC_FIRST_SLOT
	       : number == I386_SOCKETCALL ? SOCKETCALL_FIRST_SLOT
					   : 0;
}

/* `calls` is the ABI's table. A subcall that it does not know is shown as socketcall or ipc. */
static inline __attribute__((always_inline)) u32 slot_of_call(const struct call_plans *calls,
							      u32 abi, u32 number,
							      u32 first_argument)
{
	u32 first = first_subcall_slot(abi, number);

	/* Most of x32's calls are the very functions of x86-64. */
	if (number >= SYSCALL_SLOTS)
		return call_slot(abi == ABI_X86_64 ? number ^ X32_CALL_BIT : number);
	if (!first)
		return number;

	/* The upper half of ipc's first argument is a version. */
	u64 subcall = number == I386_IPC ? (u16)first_argument : first_argument;

	/* The verifier must see the bound on the very register that is used. */
	__asm__ volatile("" : "+r"(subcall));
	return subcall < SUBCALL_SLOTS && calls[first + subcall].actions & CALL_KNOWN
		       ? first + subcall
		       : number;
}

/*
 * Such a call's second argument points to its real ones, of 32 bits each. If those cannot be read,
 * its slot is I386_SOCKETCALL.
 */
static inline bool is_socket_subcall(u32 slot)
{
	return slot >= SOCKETCALL_FIRST_SLOT && slot < IPC_FIRST_SLOT;
}

static inline bool result_is_error(s64 result)
{
	return result < 0 && result >= -4095;
}

static inline bool return_is_error(const struct return_record *exit)
{
	return result_is_error(exit->result) && !(exit->head.flags & RETURN_SUCCESS);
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
	u32 describes_tasks : 1;
};

/* A running plan. Offsets count from the start of the buffer that holds the record. */
struct fetch_state {
	u64 r[FETCH_REGISTER_COUNT];
	u32 step;
	u32 used;
	u32 limit;
	u32 out_of_room;
	u32 resuming; /* a step that takes several turns is under way */
	u32 failed_reads;
	u32 noted_failure; /* the ordinal of the failed read whose address to keep */
	u32 unused;
	u64 failed_address;
	u64 walk[3]; /* for FETCH_DESCRIPTOR */
};
