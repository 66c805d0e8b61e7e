/* Which hooks get copies or backstops, and how many copies; see abi/hook_copies.h. */
#pragma once

#include "capture/bpf/hook_links.h"
#include "capture/bpf/kernel.h"

#define HOOK_SECTION "tp_btf/"
#define BACKSTOP_SECTION "backstop/"
#define COPY_PROGRAM "hook_copy"

struct bpf_program;

struct copy_plan {
	bool are_preemptible;
	bool expects_crowd;
	struct copy_code code;
	struct backstop backstops[CALL_HOOK_COUNT];
	u8 next_number;
};

/* Returns NULL for a program that is no hook. */
const char *tracepoint_of(const struct bpf_program *program);

/* Asks for the programs and sizes the maps, once it is settled which hooks are loaded. */
void copy_plan_make(struct copy_plan *plan, struct kernel *kernel);

/* Fills in what a hook that has copies needs. */
void copy_plan_apply(struct copy_plan *plan, const struct bpf_object *object,
		     struct copy_state *states, struct hook_links *links);
