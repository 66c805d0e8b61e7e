/*
 * The steps that fill in a hit's data at one site, and then decide whether to keep it.
 * probe/plan/point_plan.h builds them, and abi/point_run.h interprets them.
 */
#pragma once

#include "abi/arithmetic.h"
#include "abi/machine.h"
#include "abi/point.h"

enum point_register {
	/* The first 17 are x86-64's, numbered as in DWARF. arm64 has RBP (x29), RSP and RIP. */
	POINT_RAX,
	POINT_RDX,
	POINT_RCX,
	POINT_RBX,
	POINT_RSI,
	POINT_RDI,
	POINT_RBP,
	POINT_RSP,
	POINT_R8,
	POINT_R9,
	POINT_R10,
	POINT_R11,
	POINT_R12,
	POINT_R13,
	POINT_R14,
	POINT_R15,
	POINT_RIP,

	POINT_FLAGS,
	POINT_SITE,	      /* the site's address at run time */
	POINT_THREAD_POINTER, /* the base of %fs, or tpidr_el0 */
	POINT_COMM,	      /* the kernel address of the thread's name */
	POINT_VECTORS,	      /* the kernel address of the thread's FXSAVE area or v0, or 0 */
	POINT_CONTEXT,	      /* the kernel address of a tracepoint's record */
	POINT_TID,
	POINT_CPU,
	POINT_ZERO,
	POINT_X0, /* to x30. Elsewhere, a plan for arm64 is only checked, and never runs. */
	POINT_FIRST_TEMPORARY = POINT_X0 + X_REGISTER_COUNT,
	POINT_REGISTER_COUNT = 256,

	POINT_ALL_REGISTERS = POINT_RBX, /* on arm64: the kernel address of x0 to x30, or 0 */
};

#define CONTEXT_ARGUMENT_COUNT 6 /* that fentry and fexit put into registers */

#define FXSAVE_X87 32
#define FXSAVE_XMM 160

/* Below, A is r[a] + constant, B is r[b] + constant, and "data" is the hit's. */
enum point_op {
	POINT_END, /* keeps the hit if A is not 0 */

	/* A site's first step: point `constant` has `size` fixed bytes; `flags` are its needs. */
	POINT_BEGIN,

	/*
	 * A step that cannot read marks its field unreadable, and jumps. The four that put a value,
	 * memory, a string or a text add r[to] to `offset`.
	 */
	POINT_LOAD,	  /* r[to] = `size` bytes at address A */
	POINT_PUT_VALUE,  /* `size` bytes of data at `offset` = A */
	POINT_PUT_MEMORY, /* the same from address A */
	POINT_PUT_STRING, /* appends at most `size` bytes from address A; its slot is at `offset` */
	POINT_PUT_TEXT,	  /* the same for a string of r[b] bytes, which may hold NULs */
	POINT_PUT_DYNAMIC, /* copies what the 32-bit location at `offset` covers, plus `constant` */
	POINT_GIVE_UP,	   /* sets the field's state, and jumps */
	POINT_KEEP,	   /* word `offset` of the kept call = A */
	POINT_TAKE,	   /* r[to] = that word; it fails as a load does */
	POINT_GET,	   /* r[to] = `size` bytes of data at offset A */
	POINT_GROW,	   /* makes the data A bytes longer, if there is room; r[to] = its size */

	/*
	 * These match the r[b] bytes of data at offset r[a] with a glob. On failure they jump. With
	 * `flags`, a NUL is a byte like any other, and not the end.
	 */
	POINT_MATCH,
	POINT_MATCH_BYTES, /* the `size` bytes in `constant` */
	POINT_MATCH_SET,   /* four steps, each with the bits of 64 bytes */
	POINT_MATCH_ANY,
	POINT_MATCH_END,

	POINT_JUMP_IF, /* A is not 0 */
	POINT_JUMP_UNLESS,

	/* Any enum arithmetic_op: r[to] = r[a] OP B. */
};

enum point_space {
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_ANY,   /* the address decides */
	SPACE_ZEROS, /* for POINT_PUT_TEXT from an address that cannot be read */
};

enum site_needs {
	SITE_NEEDS_VECTORS = 1,
	SITE_NEEDS_THREAD = 2, /* POINT_THREAD_POINTER or POINT_COMM */
	SITE_HAS_FILTER = 4,

	/* See bpf/kept_calls.h. In Go, r[a] is the goroutine; elsewhere `a` is 0. */
	SITE_KEEPS_CALL = 8, /* `offset` words of it */
	SITE_TAKES_CALL = 16,
};

/* Strings end before this, so that there is room for the address of an unreadable one. */
#define POINT_APPEND_LIMIT (POINT_DATA_LIMIT - 16)

/* A string whose slot is here is for the steps alone. */
#define POINT_SCRATCH_SLOT POINT_DATA_LIMIT
#define POINT_LASTING_SLOT (POINT_DATA_LIMIT + 8) /* likewise, but its bytes stay in the hit */
#define POINT_NO_STATE (POINT_DATA_LIMIT - 1)	  /* for the steps of a field without a state */

struct point_step {
	u8 op;
	u8 to;
	u8 a;
	u8 b;
	u16 offset;
	u16 size;
	u16 state;  /* the offset of the field's enum value_state */
	u8 flags;   /* an enum point_space, unless said otherwise */
	u8 outcome; /* the field's state after a POINT_PUT_ step */
	s32 jump;   /* counted from this step */
	u64 constant;
};

/* The verifier knows bounds for an offset and for a size, but not for their sum. */
#define POINT_DATA_REACH (0x10000 + POINT_FIXED_LIMIT + 64)

#define POINT_RECORD_LIMIT (POINT_DATA_LIMIT + 256) /* without its stack */

/* The upper half of a kernel probe's address is that of any kernel code nearby. */
static inline u64 kernel_cookie(u32 site, u64 address)
{
	return address << 32 | site;
}

/*
 * One of raw_syscalls can stand for the tracepoints of single calls. Its site's next steps are then
 * a table by call number, with a site or 0 in each constant.
 */
#define CALL_NUMBER_OFFSET 8

/* A running plan. */
struct point_state {
	u64 r[POINT_REGISTER_COUNT];
	u32 step; /* 0 at the end */
	u32 used; /* of the data */
	u32 keep;

	/* The first read of the program's memory that failed, of those from `retry_from` on. */
	u32 retry_from;
	u32 failed_step;
	u32 failed_size;
	u64 failed_address;

	/* Of a match. */
	u32 position;
	u32 end;
	u32 retry_step; /* the one after the latest star, or 0 */
	u32 retry_position;

	struct call_key call;
	struct kept_call kept;
};

/* Where a hit is put together. It follows a ring's slack, and belongs to whoever holds the ring. */
struct point_scratch {
	struct point_state state;
	struct point_record record;
	struct piece piece;
	u8 data[POINT_DATA_REACH];
};
