/* What the running kernel offers, found by asking it. */
#pragma once

#include <stdbool.h>

#include "abi/integers.h"

/* These two try a small program, and set errno. */
bool can_load_hook(void);
bool can_read_kernel(void);

bool kernel_is_at_least(int major, int minor);

bool hooks_may_sleep(void);

/* Whether bpf_rdonly_cast(), which has this BTF id, makes any address readable. */
bool allows_direct_reads(u32 cast);

bool in_initial_pid_namespace(void);
