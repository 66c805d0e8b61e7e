/* The kernel side of tracing: one object, so that all hooks share their maps. */
#include "bpf/call_hooks.h"
#include "bpf/signal_hooks.h"
#include "bpf/task_hooks.h"
#include "bpf/uring_hooks.h"

#if VARIANT >= VARIANT_RECORD
#include "bpf/fault_hooks.h"
#include "bpf/hotplug_hooks.h"
#include "bpf/schedule_hooks.h"
#endif

#if VARIANT == VARIANT_FULL
#include "bpf/image_hooks.h"
#include "bpf/point_hooks.h"
#include "bpf/process_notices.h"
#include "bpf/sleepers.h"
#include "bpf/stack_hooks.h"
#include "bpf/uprobe_hooks.h"
#endif

char program_license[] SEC("license") = "Dual MIT/GPL";
