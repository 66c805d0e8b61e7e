/* Calls that are under way as tracing begins or ends. */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/process/proc.h"

/* Once the sources have been configured. */
void configure_running_calls(struct kernel *kernel);

/* Tells the hooks that the call, whose thread has THREAD_BEGAN_EARLIER, counts from its time. */
void note_found_call(const struct kernel *kernel, const struct entry_record *entry);

/* Those of the traced threads that are asleep in a call, as struct sleeper. */
void list_sleepers(const struct kernel *kernel, pid_t only_tid, struct buffer *sleepers);

/* If stacks are wanted, adds its own to a blocked call's entry, which is all that `record` has. */
void add_blocked_stack(const struct kernel *kernel, struct buffer *record);

/* Appends the entries of the calls that the stream lacks, which is complete up to `time`. */
void add_running_calls(const struct kernel *kernel, u64 time, struct buffer *batch);
