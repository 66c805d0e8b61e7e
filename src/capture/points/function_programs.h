/* fentry and fexit. */
#pragma once

#include "capture/bpf/hooks.h"

struct function_target {
	const char *module; /* "" for the kernel itself */
	u32 function;	    /* in its BTF */
	bool at_return;
};

/* Whether the kernel takes a program there. */
bool function_takes_program(struct function_target target);

/* These return a descriptor, or a negative number with errno set. */
int function_program_load(const struct hooks *hooks, struct function_target target);
int function_program_attach(int program, struct function_target target, u64 cookie);
