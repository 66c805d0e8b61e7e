/*
 * Cuts the kernel's BTF down to the structs that a BPF object reads. libbpf searches all of a BTF
 * once for each struct that it relocates, which on a whole kernel is a third of spoor's start.
 */
#pragma once

#include <bpf/btf.h>

#include "base/error.h"

/* An empty file in memory. libbpf wants its name before the object says which types it needs. */
struct kernel_types {
	int fd;
	char path[32];
	struct btf *kernel;
};

/* Returns the name for btf_custom_path, or NULL if libbpf is to find the kernel's types itself. */
const char *kernel_types_open(struct kernel_types *types);

bool kernel_types_fill(struct kernel_types *types, const struct btf *wanted, struct error *error);

/* After the filling: how many arguments a tracepoint has, or 0 if the kernel lacks it. */
int kernel_types_tracepoint_arguments(const struct kernel_types *types, const char *name);

void kernel_types_close(struct kernel_types *types);

/* Fails if the kernel's BTF cannot be read. */
bool kernel_types_check(struct error *error);
