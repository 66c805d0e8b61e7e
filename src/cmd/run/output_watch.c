#include "cmd/run/output_watch.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/progress.h"
#include "cmd/run/notices.h"
#include "cmd/run/status_line.h"

#define PATIENCE (700 * NS_PER_MS)	 /* from the interrupt */
#define LEAST_PATIENCE (200 * NS_PER_MS) /* from the end of the capture */
#define PERIOD_MS 20

#define WORTH_SKIPPING (1U << 20)
#define WORTH_LOGGING (256U << 20)

static struct watch {
	struct output_watch_options options;
	struct capture *capture;
	pid_t writer;
	pthread_t thread;
	int stop;
	bool is_running;

	struct interrupts interrupts;
	u64 due;
	int sleeps_in_a_row; /* of the writer */
	bool has_told;
	struct output_watch_result result;
} watch;

/* Only a person minds that spoor is slow on a busy machine. A log is told of a slow output. */
static bool is_worth_telling(u64 left)
{
	return notices_reach_terminal() ||
	       (!watch.options.is_quiet &&
		(left >= WORTH_LOGGING ||
		 watch.sleeps_in_a_row >= (int)(LEAST_PATIENCE / NS_PER_MS / PERIOD_MS)));
}

static void tell_what_is_left(u64 now)
{
	u64 left = capture_bytes_left(watch.capture);

	if (watch.options.skips_rest && left >= WORTH_SKIPPING) {
		watch.result.bytes_skipped = left;
		capture_skip_rest(watch.capture);
		watch.due = now + LEAST_PATIENCE;
		return;
	}
	if (!is_worth_telling(left))
		return;

	SCOPED_MEMORY char *amount =
		format_string("%s of events are still to be written; Ctrl-C again skips them",
			      size_text(left).text);

	watch.has_told = give_notice(
		left ? amount
		     : "only the end of the output is still to be read; Ctrl-C again skips it");
}

static void take_interrupt(int signals, u64 now)
{
	if (!interrupts_read(&watch.interrupts, signals, LEAVES_NONE, 0, now))
		return;
	watch.result.signal = watch.interrupts.signal;
	if (!watch.interrupts.insisted && !watch.has_told)
		return;
	signal(watch.result.signal, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &watch.options.interrupts, NULL);
	raise(watch.result.signal);
}

static void follow_output(struct pollfd *wakers, nfds_t count)
{
	u64 ended = clock_now();

	watch.interrupts = capture_interrupts(watch.capture);
	/* Nobody has read signals while spoor detached, so one that waits may be the first's echo.
	 */
	if (watch.interrupts.signal)
		interrupts_read(&watch.interrupts, wakers[1].fd, LEAVES_NONE, 0,
				watch.interrupts.first_time);

	u64 asked = interrupts_asked_time(&watch.interrupts, ended);

	while (poll(wakers, count, asked && !watch.has_told ? PERIOD_MS : -1) < 0 ||
	       !wakers[0].revents) {
		u64 now = clock_now();

		if (wakers[1].revents)
			take_interrupt(wakers[1].fd, now);
		asked = asked ?: watch.interrupts.first_time;
		if (!asked || watch.has_told)
			continue;
		watch.due = watch.due ?: MAX(asked + PATIENCE, ended + LEAST_PATIENCE);
		watch.sleeps_in_a_row =
			thread_is_queued(watch.writer) ? 0 : watch.sleeps_in_a_row + 1;
		if (now >= watch.due)
			tell_what_is_left(now);
	}
}

static void *run_watch(void *unused)
{
	struct pollfd wakers[] = { { watch.stop, POLLIN },
				   { capture_end_notifier(watch.capture), POLLIN } };

	while (poll(wakers, ARRAY_SIZE(wakers), -1) < 0)
		continue;
	if (wakers[0].revents)
		return NULL;
	wakers[1].fd = signalfd(-1, &watch.options.interrupts, SFD_CLOEXEC | SFD_NONBLOCK);
	follow_output(wakers, ARRAY_SIZE(wakers));
	close(wakers[1].fd);
	return NULL;
}

void output_watch_start(struct capture *capture, const struct output_watch_options *options)
{
	sigset_t all, before;

	watch = (struct watch){ *options, capture, gettid(), .stop = eventfd(0, EFD_CLOEXEC) };
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	watch.is_running = watch.stop >= 0 && !pthread_create(&watch.thread, NULL, run_watch, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct output_watch_result output_watch_stop(void)
{
	if (watch.is_running) {
		eventfd_write(watch.stop, 1);
		pthread_join(watch.thread, NULL);
		close(watch.stop);
		watch.is_running = false;
	}
	return watch.result;
}
