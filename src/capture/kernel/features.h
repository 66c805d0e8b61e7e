/* What the running kernel offers, found by asking it. */
#pragma once

#include "abi/ring.h"
#include "base/error.h"
#include "capture/kernel/btf_reader.h"

/* Sets may_fault and the PID namespace. Fails if BPF cannot be used at all. */
bool probe_kernel(struct settings *settings, struct btf_reader *btf, struct error *error);

/* Explains the refusal in errno, of the kernel or of libbpf. Returns false. */
bool bpf_refused(struct error *error, const char *action);

/* Numbers the CPUs that are online, and returns their count. The others get no valid number. */
u32 number_online_cpus(u16 index_of_cpu[CPU_LIMIT]);

/* Whether bpf_rdonly_cast(), which has this BTF id, makes any address readable. */
bool allows_direct_reads(u32 cast);

bool in_initial_pid_namespace(void);
