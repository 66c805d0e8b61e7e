/* Loading, running and linking single BPF programs. These set errno if they fail. */
#pragma once

#include <linux/bpf.h>
#include <stddef.h>

#include "abi/integers.h"

struct bpf_prog_load_opts;

/*
 * The `sz` for one of libbpf's structs of options. It leaves out the padding at the end, which
 * libbpf wants to be zero and a compiler need neither clear nor copy.
 */
#define OPTIONS_SIZE(type) \
	(offsetof(struct type, type##__last_field) + sizeof(((struct type *)0)->type##__last_field))

struct instructions {
	const struct bpf_insn *all;
	size_t count;
};

extern const struct instructions empty_program;

/* With $SPOOR_DEBUG, it shows why the verifier refuses a program that has a name. */
int load_program(enum bpf_prog_type type, const char *name, struct instructions code,
		 struct bpf_prog_load_opts options);

/* Runs it on this thread. Returns its result, or -1. */
s64 run_program(int program, const void *arguments, u32 size);

int link_program(int program, int target, enum bpf_attach_type type, u64 cookie);

/* How often the kernel has declined to run it. */
u64 program_misses(int program);
