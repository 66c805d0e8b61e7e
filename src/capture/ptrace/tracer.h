/* The tracer's process: tracer.c waits for threads, tracees.c keeps them running, and stops.c makes
 * their records. */
#pragma once

#include <sys/ptrace.h>

#include "base/hash_map.h"
#include "base/heap.h"
#include "capture/capture.h"
#include "capture/clock_watch.h"
#include "capture/process/thread_walk.h"
#include "capture/ptrace/channel.h"
#include "capture/ptrace/steps.h"
#include "capture/ptrace/tampering.h"

struct tracee {
	struct task_record task;
	u64 comm_read; /* when; 0 if it may have changed */
	bool is_shown; /* else it is traced only because it has the filter */
	bool awaits_exec;
	bool is_in_call;
	bool was_found_in_call; /* which has `call.number`, and which attaching has interrupted */
	bool call_is_wanted;
	bool call_is_selected; /* by the output's filters too */
	struct entry_record call;
	u64 cpu_time;		       /* at the call's entry */
	struct signal_record stopping; /* has a size while it is not known whether it stops */
	struct tampering tampering;
	u64 delayed_until; /* it stays in its stop until then; or 0 */
};

struct tracer {
	const struct capture_options *options;
	const struct targets *targets;
	struct channel *channel;
	struct tracer_descriptors kept;
	bool filters;
	const struct daemon *daemon; /* whose command is yet to be held; or NULL */

	struct thread_walk walk;
	struct hash_map tracees;
	struct buffer records;
	u64 time;
	struct clock_watch clock;
	struct heap delays; /* by their ends; `order` is the thread's id */
	u64 selected_calls; /* that have returned */
};

static inline pid_t tid_of(const struct tracee *tracee)
{
	return (pid_t)tracee->task.head.tid;
}

void run_tracer(struct tracer *tracer) __attribute__((noreturn));

bool seize_all_targets(struct tracer *tracer, struct error *error);

/* `status` is as wait() gives it. */
void take_change(struct tracer *tracer, pid_t tid, int status);

/* Resumes the threads whose delays are over by then. */
void end_delays(struct tracer *tracer, u64 now);

/* Each of these appends records, if the thread is shown. */
void note_call_entry(struct tracer *tracer, struct tracee *tracee,
		     const struct __ptrace_syscall_info *info);
void note_call_exit(struct tracer *tracer, struct tracee *tracee, s64 result);
void note_signal(struct tracer *tracer, struct tracee *tracee, int number);
void note_held_signal(struct tracer *tracer, struct tracee *tracee, bool stops);
void note_fork(struct tracer *tracer, struct tracee *child, u32 parent_pid, u32 parent_tid);
void note_exec(struct tracer *tracer, struct tracee *tracee, u32 old_tid);
void note_leader_exit(struct tracer *tracer, struct tracee *leader, int status);
void note_exit(struct tracer *tracer, struct tracee *tracee, int status);
