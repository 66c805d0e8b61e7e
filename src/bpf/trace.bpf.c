/* The kernel side of tracing: one object, so that all hooks share their maps. */
#include "bpf/call_hooks.h"
#include "bpf/signal_hooks.h"
#include "bpf/task_hooks.h"
#include "bpf/uring_hooks.h"

char program_license[] SEC("license") = "Dual MIT/GPL";
