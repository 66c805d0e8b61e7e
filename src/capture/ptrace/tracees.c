/* Keeps track of the traced threads, and lets each go on from its stop. */
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "arch/tracee.h"
#include "base/memory.h"
#include "capture/process/proc.h"
#include "capture/ptrace/call_filter.h"
#include "capture/ptrace/tracer.h"

#define CALL_STOP (SIGTRAP | 0x80)

static bool follows_children(const struct tracer *tracer)
{
	return tracer->filters || tracer->options->follow != FOLLOW_NOTHING;
}

static struct tracee *add_tracee(struct tracer *tracer, pid_t tid, bool is_shown)
{
	struct tracee *tracee = allocate(1, sizeof(*tracee));

	tracee->task.head.pid = proc_process_of(tid) ?: tid;
	tracee->task.head.tid = tid;
	tracee->is_shown = is_shown;
	hash_map_put(&tracer->tracees, tid, tracee);
	return tracee;
}

static void free_tracee(struct tracee *tracee)
{
	free(tracee->tampering.counts);
	free(tracee);
}

static void remove_tracee(struct tracer *tracer, struct tracee *tracee)
{
	hash_map_remove(&tracer->tracees, tracee->task.head.tid);
	free_tracee(tracee);
}

static int seize(struct thread_walk *walk, pid_t tid)
{
	struct tracer *tracer = container_of(walk, struct tracer, walk);
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

	if (hash_map_find(&tracer->tracees, tid))
		return EALREADY;
	if (follows_children(tracer))
		options |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (tracer->filters)
		options |= PTRACE_O_TRACESECCOMP;
	if (tracer->options->kills_targets)
		options |= PTRACE_O_EXITKILL;
	if (ptrace(PTRACE_SEIZE, tid, 0, options))
		return errno;

	struct tracee *tracee = add_tracee(tracer, tid, true);
	char call[16];

	if (tid != tracer->targets->command && proc_read(tid, "syscall", call, sizeof(call))) {
		tracee->was_found_in_call = *call >= '0' && *call <= '9';
		tracee->call.number = strtoul(call, NULL, 10);
	}
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	return 0;
}

bool seize_all_targets(struct tracer *tracer, struct error *error)
{
	const struct targets *targets = tracer->targets;

	tracer->walk = (struct thread_walk){ seize,
					     NULL,
					     tracer->channel->spoor,
					     &tracer->records,
					     tracer->time,
					     tracer->options->signals };
	if (!walk_targets(&tracer->walk, targets, error))
		return false;
	if (!targets->command)
		return true;

	int refusal = seize(&tracer->walk, targets->command);

	if (refusal)
		return FAIL(
			error,
			"cannot trace the command with ptrace: %s; another tracer may have it, or kernel.yama.ptrace_scope or a seccomp policy forbids it; run spoor as root (sudo), or see 'spoor doctor'",
			strerror(refusal));
	((struct tracee *)hash_map_find(&tracer->tracees, targets->command))->awaits_exec = true;
	return true;
}

/* It may stop before its parent reports it, and the parent may be killed first. */
static struct tracee *add_child(struct tracer *tracer, pid_t tid, const struct tracee *parent)
{
	struct tracee *child = add_tracee(tracer, tid, false);
	struct proc_status status = { 0 };
	enum follow follow = tracer->options->follow;
	u32 pid = child->task.head.pid;

	if (!parent) {
		proc_status(tid, &status);
		parent =
			hash_map_find(&tracer->tracees, pid == (u32)tid ? (u32)status.parent : pid);
	}
	child->is_shown = follow == FOLLOW_ALL || (follow == FOLLOW_THREADS && pid != (u32)tid &&
						   (!parent || parent->is_shown));
	note_fork(tracer, child, parent ? parent->task.head.pid : (u32)status.parent,
		  parent ? parent->task.head.tid : (u32)status.parent);
	return child;
}

static pid_t event_message(pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
	return (pid_t)message;
}

static void take_fork(struct tracer *tracer, const struct tracee *parent)
{
	pid_t tid = event_message((pid_t)parent->task.head.tid);
	siginfo_t ignored;

	/* By now it may have come and gone. */
	if (tid && !hash_map_find(&tracer->tracees, tid) &&
	    !waitid(P_PID, tid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL))
		add_child(tracer, tid, parent);
}

/* A thread that calls execve takes its leader's id. Returns what now has it. */
static struct tracee *take_exec(struct tracer *tracer, struct tracee *leader)
{
	pid_t tid = (pid_t)leader->task.head.tid, old_tid = event_message(tid);
	struct tracee *caller = hash_map_find(&tracer->tracees, old_tid) ?: leader;

	if (caller != leader) {
		hash_map_remove(&tracer->tracees, old_tid);
		if (leader->is_shown && !caller->is_shown) {
			free_tracee(caller);
			caller = leader;
			caller->is_in_call = false;
			caller->tampering.injection = NULL;
		} else {
			caller->task.head.tid = tid;
			hash_map_put(&tracer->tracees, tid, caller);
			free_tracee(leader);
		}
	}
	note_exec(tracer, caller, caller == leader ? tid : old_tid);
	return caller;
}

static void take_call_stop(struct tracer *tracer, struct tracee *tracee)
{
	pid_t tid = (pid_t)tracee->task.head.tid;
	struct __ptrace_syscall_info info;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) <= 0)
		return;
	if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
		if (tracee->is_in_call)
			note_call_exit(tracer, tracee, info.exit.rval);
		tracee->is_in_call = false;
		return;
	}
	note_call_entry(tracer, tracee, &info);
	tracee->is_in_call = !tracer->filters || tracee->call_is_wanted;
	/* The program's own filter asked for a tracer. Without one, the call would fail. */
	if (info.op == PTRACE_SYSCALL_INFO_SECCOMP && info.seccomp.ret_data != FILTER_TAG)
		replace_call(tid, -1, -ENOSYS);
}

static void resume(struct tracer *tracer, struct tracee *tracee, bool stays_stopped, long signal)
{
	pid_t tid = (pid_t)tracee->task.head.tid;

	if (tracee->delayed_until) {
		heap_push(&tracer->delays, (struct heap_entry){ tracee->delayed_until, tid });
		return;
	}
	signal = signal ?: tamper_on_resuming(tracee);
	if (!tracee->is_shown && !tracer->filters && !tracee->tampering.injection) {
		ptrace(PTRACE_DETACH, tid, 0, signal);
		remove_tracee(tracer, tracee);
	} else if (stays_stopped) {
		ptrace(PTRACE_LISTEN, tid, 0, 0);
	} else {
		ptrace(tracer->filters && !tracee->is_in_call ? PTRACE_CONT : PTRACE_SYSCALL, tid,
		       0, signal);
	}
}

static void take_stop(struct tracer *tracer, struct tracee *tracee, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);
	bool is_group_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
	bool is_signal = !event && signal != CALL_STOP;

	/* A delayed leader's id passes to a thread that calls execve. */
	tracee->delayed_until = 0;
	note_held_signal(tracer, tracee, is_group_stop);
	if (signal == CALL_STOP || event == PTRACE_EVENT_SECCOMP)
		take_call_stop(tracer, tracee);
	else if (is_signal)
		note_signal(tracer, tracee, signal);
	else if (event == PTRACE_EVENT_EXEC)
		tracee = take_exec(tracer, tracee);
	else if (event == PTRACE_EVENT_EXIT && tracee->task.head.pid == tracee->task.head.tid)
		note_leader_exit(tracer, tracee, event_message(tid_of(tracee)));
	else if (event != PTRACE_EVENT_STOP && event != PTRACE_EVENT_EXIT)
		take_fork(tracer, tracee);
	channel_send(tracer->channel, &tracer->records);
	if (event == PTRACE_EVENT_EXIT && tracer->daemon &&
	    tid_of(tracee) == tracer->targets->command && daemon_holds_at_exit_stop(tracer->daemon))
		daemon_await_output(tracer->daemon);
	resume(tracer, tracee, is_group_stop, is_signal ? signal : 0);
}

static void take_end(struct tracer *tracer, struct tracee *tracee, int status)
{
	note_held_signal(tracer, tracee, false);
	note_exit(tracer, tracee, status);
	channel_send(tracer->channel, &tracer->records);
	remove_tracee(tracer, tracee);
}

void take_change(struct tracer *tracer, pid_t tid, int status)
{
	struct tracee *tracee =
		hash_map_find(&tracer->tracees, tid) ?: add_child(tracer, tid, NULL);

	(WIFSTOPPED(status) ? take_stop : take_end)(tracer, tracee, status);
}

void end_delays(struct tracer *tracer, u64 now)
{
	while (tracer->delays.count && tracer->delays.entries->key <= now) {
		struct heap_entry delay = *tracer->delays.entries;
		struct tracee *tracee = hash_map_find(&tracer->tracees, delay.order);

		heap_pop(&tracer->delays);
		if (tracee && tracee->delayed_until == delay.key) {
			tracee->delayed_until = 0;
			resume(tracer, tracee, false, 0);
		}
	}
}
