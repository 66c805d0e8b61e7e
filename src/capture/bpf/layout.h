/* Where the kernel keeps things, by its BTF. */
#pragma once

#include <bpf/btf.h>

#include "abi/ring.h"

/*
 * Few kernels list the symbols of a CPU's variables, but a task leads to its CPU's run queue.
 * Returns how far from that a variable is, or a member of it, or 0 if there is no such thing.
 */
s64 cpu_variable_offset(const struct btf *types, const char *variable, const char *member);

/* Whether a struct has a member of this name, at any depth. */
bool struct_has_member(const struct btf *types, const char *name, const char *member);

/* Returns 0 if there is no such constant. */
u32 enum_value(const struct btf *types, const char *name, const char *constant);

/* Only a CPU's preempt_count tells whether it is in an interrupt. */
void find_preempt_count(const struct btf *types, struct settings *settings);
