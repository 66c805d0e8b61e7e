/* The names that a runtime gives its generated code in /tmp/perf-PID.map. */
#pragma once

#include "abi/integers.h"

struct jit_name {
	u64 start;
	u64 size;
	char text[];
};

struct jit_names;

/* `is_running` says that the pid is of this machine, now; the file may then be in a container. */
struct jit_names *jit_names_new(u32 pid, bool is_running);
void jit_names_free(struct jit_names *names);

/* Reads the lines that have been added. */
void jit_names_update(struct jit_names *names);

/* NULL until the file has been found. */
const char *jit_names_path(const struct jit_names *names);

/* The latest that covers the address, or NULL. */
const struct jit_name *jit_name_at(const struct jit_names *names, u64 address);
