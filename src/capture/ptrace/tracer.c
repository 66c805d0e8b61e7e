#include "capture/ptrace/tracer.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/tracee.h"
#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/process/thread_walk.h"
#include "capture/ptrace/call_filter.h"

#define CALL_STOP (SIGTRAP | 0x80)

static struct channel *own_channel;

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

static bool seize_targets(struct tracer *tracer, struct error *error)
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

/* With every child followed, only waiting can tell that none is on its way. */
static bool has_shown_threads(const struct tracer *tracer)
{
	HASH_MAP_FOR_EACH (const struct tracee, next, &tracer->tracees) {
		if (next->is_shown)
			return true;
	}
	return tracer->options->follow == FOLLOW_ALL;
}

static void end_delays(struct tracer *tracer, u64 now)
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

/* As waitpid(), but it leaves the end of a command that is to be held unreaped. */
static pid_t await_change(const struct tracer *tracer, int *status, int flags)
{
	siginfo_t change = { 0 };

	if (!tracer->daemon)
		return waitpid(-1, status, flags);
	if (waitid(P_ALL, 0, &change, flags | WEXITED | WNOWAIT))
		return -1;
	if (change.si_pid != tracer->targets->command || change.si_code == CLD_TRAPPED)
		return change.si_pid ? waitpid(change.si_pid, status, flags | WNOHANG) : 0;
	*status = status_of_end(&change);
	return change.si_pid;
}

/* As waitpid(), but it returns 0 when a delay has ended. */
static pid_t await_thread(struct tracer *tracer, int *status)
{
	if (tracer->delays.count)
		end_delays(tracer, clock_now());

	pid_t tid = await_change(tracer, status, __WALL | (tracer->delays.count ? WNOHANG : 0));

	if (tid || !tracer->delays.count)
		return tid;

	s64 left = (s64)(tracer->delays.entries->key - clock_now());
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGCHLD);
	if (left > 0)
		sigtimedwait(
			&stops, NULL,
			&(struct timespec){ left / (s64)NS_PER_SECOND, left % (s64)NS_PER_SECOND });
	return 0;
}

/* The result of a call that stands in for another is yet to be replaced. */
static bool owes_result(const struct tracer *tracer)
{
	HASH_MAP_FOR_EACH (const struct tracee, next, &tracer->tracees) {
		if (next->tampering.injection)
			return true;
	}
	return false;
}

static bool has_reached_limit(const struct tracer *tracer)
{
	const struct call_selector *selector = tracer->options->selector;

	return selector && selector->limit && tracer->selected_calls >= selector->limit;
}

static void stop_recording(struct tracer *tracer)
{
	static struct capture_options nothing;

	HASH_MAP_FOR_EACH (struct tracee, next, &tracer->tracees) {
		struct tampering *tampering = &next->tampering;

		next->is_shown = next->call_is_wanted = false;
		if (tampering->injection &&
		    (tampering->is_at_entry || !tampering->injection->replaces_call))
			tampering->injection = NULL;
	}
	end_delays(tracer, UINT64_MAX);
	nothing.program = tracer->options->program;
	tracer->options = &nothing;
	tracer->channel->state = TRACER_DONE;
	__atomic_store_n(&tracer->channel->counters.live_threads, 0, __ATOMIC_RELEASE);
	channel_ring_doorbell(tracer->channel);
}

static void hold_command(struct tracer *tracer)
{
	if (!tracer->tracees.count)
		stop_recording(tracer);
	while (!daemon_await_output(tracer->daemon)) {
		if (tracer->channel->must_detach)
			stop_recording(tracer);
	}
	tracer->daemon = NULL;
	waitpid(tracer->targets->command, NULL, __WALL);
}

static void ask_to_detach(int signal)
{
	own_channel->must_detach = true;
	/* In case it came just before the wait. */
	alarm(signal == SIGALRM ? 0 : 1);
}

/* It keeps none of spoor's files, and gets none of the terminal's signals. */
static void leave_spoor(struct tracer *tracer)
{
	struct sigaction action = { .sa_handler = ask_to_detach };
	sigset_t blocked;

	own_channel = tracer->channel;
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGTERM);
	sigdelset(&blocked, SIGALRM);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	setpgid(0, 0);
	prctl(PR_SET_NAME, "ptracer");
	prctl(PR_SET_TIMERSLACK, 1); /* or each injected delay is 50 us too long */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	own_channel->must_detach |= getppid() != tracer->channel->spoor;
	close_other_descriptors(tracer->kept.all, tracer->kept.count);
}

/* Its exit detaches it from all that it still traces. */
void run_tracer(struct tracer *tracer)
{
	struct channel *channel = tracer->channel;
	int status;

	leave_spoor(tracer);
	clock_watch_init(&tracer->clock);
	tracer->time = channel_begin(channel);
	channel->state = seize_targets(tracer, &channel->error) ? TRACER_WRITING : TRACER_FAILED;
	if (channel->state == TRACER_FAILED)
		_exit(1);
	channel_send(channel, &tracer->records);

	bool stays = tracer->filters && !tracer->options->kills_targets;

	while (channel->state == TRACER_WRITING || stays || owes_result(tracer)) {
		bool must_end = channel->must_detach && channel->state == TRACER_WRITING;
		pid_t tid = must_end ? 0 : await_thread(tracer, &status);

		if (tid < 0 && errno != EINTR)
			break;
		if (tid > 0) {
			tracer->time = channel_begin(channel);
			clock_watch_note(&tracer->clock, &channel->counters.clock_notes,
					 tracer->time);

			struct tracee *tracee = hash_map_find(&tracer->tracees, tid)
							?: add_child(tracer, tid, NULL);

			(WIFSTOPPED(status) ? take_stop : take_end)(tracer, tracee, status);
			must_end = has_reached_limit(tracer) ||
				   (!WIFSTOPPED(status) && !has_shown_threads(tracer));
		}
		if (must_end)
			stop_recording(tracer);
		if (tracer->daemon && tid == tracer->targets->command && !WIFSTOPPED(status))
			hold_command(tracer);
	}
	stop_recording(tracer);
	_exit(0);
}
