/* The instructions by which a function leaves for its caller. */
#pragma once

#include "symbol/code/machine_code.h"

enum exit_kind {
	EXIT_BY_RETURN,
	EXIT_BY_JUMP,  /* a tail call, or an indirect jump that may be one */
	EXIT_BORROWED, /* another function's jump into this one: the next exit is that function's */
};

struct function_exit {
	uint64_t address;
	enum exit_kind kind;
	uint8_t condition; /* as in struct instruction */
	bool is_direct;
};

struct function_exits {
	struct function_exit *items; /* the caller frees them */
	size_t count;
	const char *doubt; /* why there may be more, or NULL */
};

/* Includes the parts that the compiler has moved away, such as NAME.cold. */
struct function_exits function_exits_of(struct binary *binary, uint64_t entry);

/* Visits each instruction of a function, in those parts too. */
void visit_function_code(struct binary *binary, uint64_t entry,
			 void (*visit)(void *context, const struct instruction *instruction),
			 void *context);
