#include "capture/ptrace/tracer.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"

static struct channel *own_channel;

/* With every child followed, only waiting can tell that none is on its way. */
static bool has_shown_threads(const struct tracer *tracer)
{
	HASH_MAP_FOR_EACH (const struct tracee, next, &tracer->tracees) {
		if (next->is_shown)
			return true;
	}
	return tracer->options->follow == FOLLOW_ALL;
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
	int status = 0;

	leave_spoor(tracer);
	clock_watch_init(&tracer->clock);
	tracer->time = channel_begin(channel);
	channel->state =
		seize_all_targets(tracer, &channel->error) ? TRACER_WRITING : TRACER_FAILED;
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
			take_change(tracer, tid, status);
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
