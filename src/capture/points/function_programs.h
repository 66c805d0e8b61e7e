/*
 * fentry and fexit. The kernel verifies a program for each function anew, so the code is taken from
 * libbpf once it has been relocated, and loaded as often as needed.
 */
#pragma once

#include "abi/integers.h"
#include "capture/bpf/types.h"

#define FUNCTION_PROGRAM "on_function"

struct function_target {
	const char *module; /* "" for the kernel itself */
	u32 function;	    /* in its BTF */
	bool at_return;
};

/* Whether the kernel takes a program there. */
bool function_takes_program(struct function_target target);

struct function_programs;

/* Takes FUNCTION_PROGRAM of the object that is opened and loaded next. */
struct function_programs *function_programs_new(void);
void function_programs_free(struct function_programs *programs);

/* Before that object is loaded. */
void function_programs_bind(struct function_programs *programs, const struct kernel_types *types);

/* These return a descriptor, or a negative number with errno set. */
int function_programs_load(struct function_programs *programs, struct function_target target);
int function_program_attach(int program, struct function_target target, u64 cookie);
