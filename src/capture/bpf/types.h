/*
 * Cuts the kernel's BTF down to the structs that a BPF object reads. libbpf searches all of a BTF
 * once for each struct that it relocates, which on a whole kernel is a third of spoor's start.
 */
#pragma once

#include "abi/ring.h"
#include "capture/bpf/btf_reader.h"

/* The place in `functions` of a made-up helper of abi/ring.h. */
#define KERNEL_FUNCTION(call) ((call)-CALL_PREEMPT_DISABLE)
#define KERNEL_FUNCTION_COUNT (KERNEL_FUNCTION(CALL_TASK_RELEASE) + 1)

struct bpf_insn;

struct kernel_types {
	/* A file in memory. libbpf wants its name before the object says which types it needs. */
	int fd;
	char path[32];

	/* Known after the filling. An id is 0 if the kernel lacks the thing. */
	const struct btf *kernel;
	u32 *tracepoints;
	size_t tracepoint_count;
	u32 functions[KERNEL_FUNCTION_COUNT];
	u32 task_iterator;
};

/* Returns the name for btf_custom_path, or NULL if libbpf is to find the kernel's types itself. */
const char *kernel_types_open(struct kernel_types *types);

bool kernel_types_fill(struct kernel_types *types, struct btf_reader *reader,
		       const struct btf *wanted, struct error *error);

/* Replaces the made-up helpers and constants of abi/ring.h. */
void kernel_types_bind(const struct kernel_types *types, struct bpf_insn *code, size_t size,
		       bool is_sleepable);

u32 kernel_types_tracepoint(const struct kernel_types *types, const char *name);
int kernel_types_tracepoint_arguments(const struct kernel_types *types, const char *name);

void kernel_types_close(struct kernel_types *types);
