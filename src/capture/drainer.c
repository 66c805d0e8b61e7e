/* The thread that drains the rings into the backlog, and decides when the capture is over. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/time_units.h"
#include "capture/capture_state.h"
#include "capture/clock.h"
#include "capture/process/own_tasks.h"

#define DRAIN_PERIOD_MS 10
#define FULL_BACKLOG_PERIOD_MS 2
#define SWEEP_PERIOD (2 * NS_PER_SECOND)

void stop_sources(struct capture *capture)
{
	for (size_t i = 0; i < capture->sources_started; i++) {
		struct source *source = capture->options.sources[i];

		if (HAS_STEP(source, drainer, stop))
			source->drainer->stop(source);
	}
	capture->sources_started = 0;
}

bool capture_has_left_command(const struct capture *capture)
{
	return capture->backend->counters->command_execs > 1;
}

bool capture_has_targets(const struct capture *capture)
{
	if (capture->options.scope != SCOPE_THREADS)
		return !capture->command_ended;
	if (__atomic_load_n(&capture->is_ending, __ATOMIC_ACQUIRE))
		return capture->backend->targets.run_on;
	return (capture->command && !capture_has_left_command(capture)) ||
	       __atomic_load_n(&capture->backend->counters->live_threads, __ATOMIC_ACQUIRE) > 0;
}

/* At once, as its orphans may be waiting for it to vanish. */
static void reap_command(struct capture *capture)
{
	pid_t pid = command_pid(capture->command);
	int status;

	if (command_wait(capture->command, true, &status) &&
	    capture->options.scope == SCOPE_THREADS && capture->options.follow == FOLLOW_NOTHING)
		capture->reaping =
			(struct exit_record){ .task.head = { sizeof(struct exit_record),
							     RECORD_EXIT, EXIT_LAST | EXIT_REAPED,
							     .pid = pid, pid },
					      .status = status };
	close(capture->wakers[WAKE_COMMAND_EXIT].fd);
	capture->wakers[WAKE_COMMAND_EXIT] = (struct pollfd){ -1 };
	capture->command = NULL;
	capture->command_ended = true;
}

static void pass_interrupt_on(struct capture *capture, u64 now)
{
	interrupts_pass_on(&capture->interrupts, command_pid(capture->command),
			   capture->backend->counters->command_signals, now);
}

static bool interrupt_is_due(struct capture *capture, u64 now)
{
	enum interrupt_response response = capture->options.interrupt_response;

	if (!capture->command && !capture->command_ended)
		return true;
	if (response == RESPONSE_DETACH || response == RESPONSE_DETACH_AND_PASS_ON)
		return interrupts_have_spread(&capture->interrupts, now);
	if (capture->command)
		pass_interrupt_on(capture, now);
	return interrupts_are_due(&capture->interrupts, now);
}

static enum interrupts_left interrupts_left(const struct capture *capture)
{
	if (!capture->command)
		return LEAVES_NONE;
	if (capture->options.interrupt_response == RESPONSE_NONE)
		return LEAVES_ALL;
	return capture->options.leaves_terminal_to_command ? LEAVES_KEYS : LEAVES_NONE;
}

static bool is_over(struct capture *capture, u64 now)
{
	if (capture->wakers[WAKE_COMMAND_EXIT].revents)
		reap_command(capture);
	if (capture->wakers[WAKE_INTERRUPT].revents)
		interrupts_read(&capture->interrupts, capture->wakers[WAKE_INTERRUPT].fd,
				interrupts_left(capture), capture->backend->targets.command, now);
	if (now - capture->swept > SWEEP_PERIOD) {
		capture->swept = now;
		if (!capture->interrupts.signal)
			capture->backend->counters->command_signals = 0;
	}
	return !capture->backend->ops->tend(capture->backend, now == capture->swept) ||
	       capture->wakers[WAKE_ORDER].revents || !capture_has_targets(capture) ||
	       (capture->interrupts.signal && interrupt_is_due(capture, now));
}

static bool has_busy_source(const struct capture *capture)
{
	FOR_EACH_SOURCE (source, &capture->options, drainer, poll) {
		if (source->is_busy)
			return true;
	}
	return false;
}

static void drain_and_wait(struct capture *capture, u64 now, int waker_count)
{
	int period = drain(capture, now, false) && !has_busy_source(capture) ? DRAIN_PERIOD_MS : 1;

	capture->wakers[WAKE_DOORBELL].fd =
		capture->backlog_is_full ? -1 : capture->backend->doorbell;
	note_progress(capture);
	poll(capture->wakers, waker_count,
	     capture->backlog_is_full ? FULL_BACKLOG_PERIOD_MS : period);
	if (capture->wakers[WAKE_DOORBELL].revents)
		capture->backend->ops->silence_doorbell(capture->backend);
}

/* Running targets fill the rings while probes are armed and the output is opened. */
static void drain_until_start(struct capture *capture)
{
	struct pollfd *order = &capture->wakers[WAKE_ORDER];

	while (!order->revents)
		drain_and_wait(capture, clock_now(), WAKE_ORDER + 1);
	eventfd_read(order->fd, &(eventfd_t){ 0 });
	order->revents = 0;
	/* Only a command's trace begins with its first event. */
	if (capture->options.scope != SCOPE_THREADS || capture->backend->targets.pid_count)
		capture->tick_due = clock_now();
}

/* The backlog may take long to print, and others may need its disk meanwhile. */
static void await_stop(struct capture *capture)
{
	while (poll(&capture->wakers[WAKE_ORDER], 1, DRAIN_PERIOD_MS) <= 0)
		backlog_tend(capture->backlog);
}

void *run_drainer(void *context)
{
	struct capture *capture = context;
	struct backend *backend = capture->backend;

	/* The rings must be emptied on time however busy the targets keep the machine. */
	raise_thread_priority(PRIORITY_DRAINER);
	backend->pacing->heartbeat = clock_now();
	backend->ops->introduce_drainer(backend);
	drain_until_start(capture);
	for (u64 now = clock_now(); !is_over(capture, now); now = clock_now())
		drain_and_wait(capture, now, WAKE_COUNT);

	backend->targets.run_on =
		capture->options.scope != SCOPE_THREADS || capture_has_targets(capture);
	__atomic_store_n(&capture->is_ending, true, __ATOMIC_RELEASE);
	drain(capture, clock_now(), false);
	if (backend->targets.run_on && backend->ops->cut_off)
		capture->cutoff = backend->ops->cut_off(backend, merger_watermark(capture->merger),
							&capture->batch);
	set_delay_cause(capture, CAUSE_DETACHING, true);
	backend->ops->detach(backend);
	if (backend->targets.run_on && !capture->cutoff)
		capture->cutoff = clock_now() + MERGER_MARGIN;
	stop_sources(capture);
	do
		usleep(MERGER_MARGIN / NS_PER_US);
	while (!drain(capture, capture->cutoff ?: clock_now(), true));
	if (capture->command && capture->interrupts.signal &&
	    capture->options.interrupt_response == RESPONSE_DETACH_AND_PASS_ON)
		pass_interrupt_on(capture, clock_now());
	backlog_close(capture->backlog);
	eventfd_write(capture->end_notifier, 1);
	await_stop(capture);
	return NULL;
}
