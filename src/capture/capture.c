/* A thread of its own drains the rings into the backlog, and decides when the capture is over. */
#include "capture/capture.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/backlog.h"
#include "capture/bpf/attach.h"
#include "capture/bpf/cold_entries.h"
#include "capture/bpf/hotplug.h"
#include "capture/bpf/pacer.h"
#include "capture/bpf/responder.h"
#include "capture/clock.h"
#include "capture/loss_causes.h"
#include "capture/progress.h"
#include "capture/ptrace/backend.h"
#include "capture/ptrace/channel.h"

#define BACKLOG_MEMORY ((size_t)32 << 20)
#define DRAIN_PERIOD_MS 10
#define FULL_BACKLOG_PERIOD_MS 2
#define SWEEP_PERIOD (2 * NS_PER_SECOND)

enum {
	WAKE_DOORBELL,
	WAKE_ORDER, /* a semaphore: the first order is to start, and the next to stop */
	WAKE_INTERRUPT,
	WAKE_COMMAND_EXIT,
	WAKE_COUNT
};

enum topic {
	TOPIC_TRACER,
	TOPIC_OVERFLOWS,
	TOPIC_SKIPS,
	TOPIC_BACKLOG,
	TOPIC_DESCRIPTORS,
	TOPIC_FIRST_SOURCE
};

struct capture {
	struct capture_options options;
	struct kernel kernel;
	struct ptracer *ptracer; /* NULL with BPF */
	struct pacer *pacer;
	pid_t *pids;
	size_t pid_count;
	size_t sources_started;
	struct hotplug *hotplug;
	struct warnings warnings;
	struct merger *merger;
	struct backlog *backlog;
	bool backlog_is_full;
	char *backlog_trouble;	/* from when it first was */
	struct progress output; /* of the thread that takes from it */
	struct buffer batch;
	struct pollfd wakers[WAKE_COUNT];
	int end_notifier;
	pthread_t drainer;
	bool draining;
	bool is_armed;

	u64 opened;
	u64 swept;
	struct hash_map absences;
	u64 tick_due;
	u64 losses_noted;
	u32 loss_causes;	   /* those that the stream has */
	u64 cutoff;		   /* 0, or where the stream ends; see cut_off() */
	struct buffer last_losses; /* from before that */
	struct command *command;   /* while it runs */
	bool command_ended;
	struct exit_record reaping;
	struct interrupts interrupts;
};

#define FOR_EACH_SOURCE(capture, source, step)                                            \
	for (struct source **next = (capture)->options.sources, *(source);                \
	     next < (capture)->options.sources + (capture)->options.source_count; next++) \
		if (((source) = *next)->step)

static void stop_hotplug(struct capture *capture)
{
	hotplug_stop(capture->hotplug);
	capture->hotplug = NULL;
}

static void stop_sources(struct capture *capture)
{
	stop_hotplug(capture);
	for (size_t i = 0; i < capture->sources_started; i++) {
		struct source *source = capture->options.sources[i];

		if (source->stop)
			source->stop(source);
	}
	capture->sources_started = 0;
}

static bool open_backend(struct capture *capture, struct error *error)
{
	const struct capture_options *options = &capture->options;

	if (options->backend == BACKEND_PTRACE)
		return (capture->ptracer = ptracer_new(&capture->kernel, options, error));
	return kernel_open(&capture->kernel, options, error);
}

struct capture *capture_open(const struct capture_options *options, struct obstacle *obstacle,
			     struct error *error)
{
	struct capture *capture = allocate(1, sizeof(*capture));

	capture->options = *options;
	capture->end_notifier = -1;
	for (int i = 0; i < WAKE_COUNT; i++)
		capture->wakers[i] = (struct pollfd){ -1, POLLIN };
	if (!open_backend(capture, error)) {
		*obstacle = capture->kernel.obstacle;
		capture_close(capture);
		return NULL;
	}
	capture->pacer = pacer_new(&capture->kernel, options->when_full);
	capture->backlog = backlog_new(BACKLOG_MEMORY);
	progress_init(&capture->output);
	capture->opened = capture->swept = clock_now();
	return capture;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	capture_stop(capture);
	stop_sources(capture);
	for (int i = WAKE_DOORBELL + 1; i < WAKE_COUNT; i++) {
		if (capture->wakers[i].fd >= 0)
			close(capture->wakers[i].fd);
	}
	if (capture->end_notifier >= 0)
		close(capture->end_notifier);
	merger_free(capture->merger);
	backlog_free(capture->backlog);
	free(capture->backlog_trouble);
	buffer_free(&capture->last_losses);
	buffer_free(&capture->batch);
	hash_map_free(&capture->absences);
	warnings_free(&capture->warnings);
	pacer_free(capture->pacer);
	ptracer_free(capture->ptracer);
	kernel_close(&capture->kernel);
	free(capture->pids);
	free(capture);
}

bool capture_add_process(struct capture *capture, pid_t pid, struct error *error)
{
	APPEND(capture->pids, capture->pid_count, pid);
	return capture->ptracer || attach_process(&capture->kernel, &capture->options, pid,
						  capture->opened, &capture->batch, error);
}

bool capture_add_command(struct capture *capture, struct command *command, struct error *error)
{
	pid_t pid = command_pid(command);

	capture->command = command;
	capture->kernel.counters->command_pid = pid;
	if (!capture->ptracer)
		mark_thread(&capture->kernel, pid,
			    THREAD_AWAITS_EXEC |
				    (capture->options.scope == SCOPE_THREADS ? THREAD_TRACED : 0));
	capture->wakers[WAKE_COMMAND_EXIT].fd = (int)syscall(SYS_pidfd_open, pid, 0);
	return capture->wakers[WAKE_COMMAND_EXIT].fd >= 0 ||
	       FAIL(error, "cannot watch the command: %s; raise the limit (ulimit)",
		    strerror(errno));
}

/* At once, as its orphans may be waiting for it to vanish. */
static void reap_command(struct capture *capture)
{
	pid_t pid = command_pid(capture->command);
	int status;

	command_wait(capture->command, true, &status);
	if (capture->options.scope == SCOPE_THREADS && capture->options.follow == FOLLOW_NOTHING)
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

static bool has_stray_losses(struct capture *capture, u64 now)
{
	const volatile struct counters *counters = capture->kernel.counters;
	u64 noted = counters->losses_noted;
	bool changed = noted != capture->losses_noted;

	capture->losses_noted = noted;
	return changed || counters->unplaced_events || counters->unplaced_results ||
	       (noted && now == capture->swept);
}

/* One tick follows each burst, for what the reader is holding back. */
static void add_tick(struct capture *capture, bool had_records, u64 now)
{
	struct record tick = { sizeof(tick), RECORD_TICK,
			       .time = merger_watermark(capture->merger) };

	if (had_records) {
		capture->tick_due = now + TICK_DELAY;
	} else if (capture->tick_due && tick.time > capture->tick_due) {
		capture->tick_due = 0;
		buffer_add(&capture->batch, &tick, sizeof(tick));
	}
}

static bool check_topic(struct capture *capture, u32 topic, bool last, struct error *error)
{
	struct source *source;

	switch (topic) {
	case TOPIC_TRACER:
		return !capture->ptracer || !ptracer_has_died(capture->ptracer) ||
		       FAIL(error, "the tracer's process was killed, so the trace ends early");
	case TOPIC_OVERFLOWS:
		return capture->ptracer || kernel_check_completions(&capture->kernel, error);
	case TOPIC_SKIPS:
		return capture->ptracer || kernel_check_hooks(&capture->kernel, error);
	case TOPIC_BACKLOG:
		return backlog_check(capture->backlog, error);
	case TOPIC_DESCRIPTORS:
		return descriptors_check(error);
	default:
		source = capture->options.sources[topic - TOPIC_FIRST_SOURCE];
		return !source->check || source->check(source, last, error);
	}
}

static void add_warning(struct capture *capture, u32 topic, bool last)
{
	struct error error;

	if (!check_topic(capture, topic, last, &error) &&
	    warnings_put(&capture->warnings, topic, error.message))
		add_warning_record(&capture->batch, topic, error.message,
				   merger_watermark(capture->merger));
}

static void add_warnings(struct capture *capture, bool last)
{
	for (u32 topic = 0; topic < TOPIC_FIRST_SOURCE + capture->options.source_count; topic++)
		add_warning(capture, topic, last);
}

/* A cause is known from the moment of a loss, so it usually comes before the count. */
static void add_loss_cause(struct capture *capture)
{
	u32 causes = pacer_loss_causes(capture->pacer) |
		     (merger_feeds_have_lost(capture->merger) ? CAUSE_MARK_BUFFER : 0);
	u64 time = merger_watermark(capture->merger);
	struct buffer text = { 0 };

	if (capture->cutoff)
		causes &= ~CAUSE_DETACHING;
	if (!(causes & ~capture->loss_causes) || !time)
		return;
	capture->loss_causes |= causes;
	add_loss_causes(&text, capture->loss_causes, capture->backlog_trouble);
	warnings_put(&capture->warnings, LOSS_CAUSE_TOPIC, buffer_text(&text));
	add_warning_record(&capture->batch, LOSS_CAUSE_TOPIC, buffer_text(&text), time);
	buffer_free(&text);
}

/* These stand at the end of the stream, so no earlier record of their threads may be missing. */
static void add_own_records(struct capture *capture, u64 now, bool last)
{
	if (capture->cutoff)
		buffer_add(&capture->batch, capture->last_losses.bytes, capture->last_losses.size);
	else if (!capture->ptracer && (last || has_stray_losses(capture, now)))
		kernel_take_losses(&capture->kernel, last, merger_watermark(capture->merger),
				   &capture->batch);
	if (capture->ptracer && last)
		overflow_copy(&channel_of(capture->kernel.counters)->overflow,
			      merger_watermark(capture->merger), &capture->batch);
	if (last && capture->reaping.task.head.size) {
		capture->reaping.task.head.time = merger_watermark(capture->merger);
		buffer_add(&capture->batch, &capture->reaping, sizeof(capture->reaping));
	}
	if (capture->is_armed && (last || now == capture->swept))
		add_warnings(capture, last);
}

static void announce_full_backlog(struct capture *capture, const char *trouble)
{
	char *text = format_string(
		"the output is behind and the backlog is full, so %s: %s",
		capture->options.when_full == WHEN_FULL_WAIT
			? "the program is slowed while the output moves, and events are lost while it stalls"
			: "events are being lost",
		trouble);

	capture->backlog_trouble = format_string("%s", trouble);
	capture->options.notify(text);
	free(text);
}

/* While the backlog is full the rings fill too, and the targets go at the output's pace. */
static bool backlog_has_room(struct capture *capture)
{
	struct error why;

	backlog_tend(capture->backlog);

	bool is_full = backlog_is_full(capture->backlog, &why);

	if (is_full && !capture->backlog_trouble)
		announce_full_backlog(capture, why.message);
	if (is_full)
		pacer_set_hindrance(capture->pacer, CAUSE_BACKLOG_FULL,
				    progress_has_stalled(&capture->output,
							 backlog_taken(capture->backlog),
							 clock_now()));
	else if (capture->backlog_is_full)
		pacer_set_hindrance(capture->pacer, 0, false);
	capture->backlog_is_full = is_full;
	return !is_full;
}

static void hand_over_batch(struct capture *capture)
{
	backlog_put(capture->backlog, &capture->batch);
	pacer_note_progress(capture->pacer, capture->merger);
}

/* Returns false if it stopped for a full backlog. */
static bool take_merged(struct capture *capture, bool at_all_costs)
{
	while (merger_has_more(capture->merger)) {
		const struct entry_record *cold =
			merger_take(capture->merger, &capture->batch, BATCH_SIZE);

		if (cold) {
			complete_cold_entry(capture->merger, capture->options.program, cold,
					    &capture->batch);
			merger_skip(capture->merger);
		}
		if (capture->batch.size < BATCH_SIZE)
			continue;
		hand_over_batch(capture);
		if (!at_all_costs && !backlog_has_room(capture))
			return false;
	}
	return true;
}

/* Returns false if a ring was in the middle of a record for too long, or the backlog is full. */
static bool drain(struct capture *capture, u64 now, bool last)
{
	/* The sources count on all having been taken that they offered before. */
	if (!last && (!backlog_has_room(capture) || !take_merged(capture, false)))
		return false;
	add_loss_cause(capture);
	FOR_EACH_SOURCE (capture, source, poll)
		source->poll(source, now, &capture->batch);

	bool is_complete = merger_advance(capture->merger, now);
	bool had_records = merger_has_more(capture->merger);

	if (!take_merged(capture, last))
		return false;
	add_loss_cause(capture);
	if (is_complete)
		add_own_records(capture, now, last);
	add_tick(capture, had_records, now);
	hand_over_batch(capture);
	return is_complete;
}

static void note_interrupt(struct capture *capture, u64 now)
{
	interrupts_read(&capture->interrupts, capture->wakers[WAKE_INTERRUPT].fd,
			capture->command && capture->options.leaves_terminal_to_command, now);
}

static bool interrupt_has_run_its_course(struct capture *capture, u64 now)
{
	if (capture->command)
		interrupts_pass_on(&capture->interrupts, command_pid(capture->command),
				   capture->kernel.counters->command_signals, now);
	else if (!capture->command_ended)
		return true;
	return interrupts_are_due(&capture->interrupts, now);
}

static bool is_over(struct capture *capture, u64 now)
{
	if (capture->wakers[WAKE_COMMAND_EXIT].revents)
		reap_command(capture);
	if (capture->wakers[WAKE_INTERRUPT].revents)
		note_interrupt(capture, now);
	if (now - capture->swept > SWEEP_PERIOD) {
		capture->swept = now;
		if (!capture->interrupts.signal)
			capture->kernel.counters->command_signals = 0;
		if (capture->options.scope == SCOPE_THREADS && !capture->ptracer)
			unmark_vanished_threads(&capture->kernel, &capture->absences);
	}
	return capture->wakers[WAKE_ORDER].revents ||
	       (capture->ptracer && ptracer_has_died(capture->ptracer)) ||
	       !capture_has_targets(capture) ||
	       (capture->interrupts.signal && interrupt_has_run_its_course(capture, now));
}

/* The backlog may take long to print, and others may need its disk meanwhile. */
static void await_stop(struct capture *capture)
{
	while (poll(&capture->wakers[WAKE_ORDER], 1, DRAIN_PERIOD_MS) <= 0)
		backlog_tend(capture->backlog);
}

static bool has_busy_source(const struct capture *capture)
{
	FOR_EACH_SOURCE (capture, source, is_busy)
		return true;
	return false;
}

static void drain_and_wait(struct capture *capture, u64 now, int waker_count)
{
	int period = drain(capture, now, false) && !has_busy_source(capture) ? DRAIN_PERIOD_MS : 1;

	capture->wakers[WAKE_DOORBELL].fd =
		capture->backlog_is_full ? -1 : capture->kernel.doorbell;
	pacer_note_progress(capture->pacer, capture->merger);
	poll(capture->wakers, waker_count,
	     capture->backlog_is_full ? FULL_BACKLOG_PERIOD_MS : period);
	if (capture->wakers[WAKE_DOORBELL].revents)
		kernel_silence_doorbell(&capture->kernel);
}

/* Running targets fill the rings while probes are armed and the output is opened. */
static void drain_until_start(struct capture *capture)
{
	struct pollfd *order = &capture->wakers[WAKE_ORDER];

	while (!order->revents)
		drain_and_wait(capture, clock_now(), WAKE_ORDER + 1);
	eventfd_read(order->fd, &(eventfd_t){ 0 });
	order->revents = 0;
}

/*
 * Taking probes out can last a second, in which nobody empties the rings or waits for them. So the
 * stream of targets that run on ends now, and what they lose from here on is no part of it.
 */
static void cut_off(struct capture *capture)
{
	struct buffer *losses = &capture->last_losses;

	kernel_take_losses(&capture->kernel, true, 0, losses);

	u64 now = clock_now();

	for (size_t done = 0; done < losses->size; done += sizeof(struct loss_record))
		((struct record *)(losses->bytes + done))->time = now;
	capture->cutoff = now + MERGER_MARGIN;
}

static void *run_drainer(void *context)
{
	struct capture *capture = context;

	/* The rings must be emptied on time however busy the targets keep the machine. */
	raise_thread_priority(PRIORITY_READER);
	pacer_introduce_reader(capture->pacer);
	drain_until_start(capture);
	for (u64 now = clock_now(); !is_over(capture, now); now = clock_now())
		drain_and_wait(capture, now, WAKE_COUNT);
	/* What the rings hold is kept even if the backlog is full, as there is no more to come. */
	take_merged(capture, true);
	if (!capture->ptracer &&
	    (capture->options.scope != SCOPE_THREADS || capture_has_targets(capture)))
		cut_off(capture);
	pacer_set_hindrance(capture->pacer, CAUSE_DETACHING, true);
	stop_hotplug(capture);
	FOR_EACH_SOURCE (capture, source, leave)
		source->leave(source);
	if (capture->ptracer)
		ptracer_detach(capture->ptracer);
	else
		hooks_detach(capture->kernel.hooks);
	stop_sources(capture);
	do
		usleep(MERGER_MARGIN / NS_PER_US);
	while (!drain(capture, capture->cutoff ?: clock_now(), true));
	backlog_close(capture->backlog);
	eventfd_write(capture->end_notifier, 1);
	await_stop(capture);
	return NULL;
}

static bool start_drainer(struct capture *capture, struct error *error)
{
	struct pollfd *wakers = capture->wakers;
	sigset_t all, before;

	capture->merger = merger_new(capture->kernel.rings, capture->kernel.ring_count);
	capture->end_notifier = eventfd(0, EFD_CLOEXEC);
	wakers[WAKE_ORDER].fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	sigfillset(&all);
	sigdelset(&all, SIGBUS); /* see marks/mark_memory.c */
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int fault = wakers[WAKE_ORDER].fd < 0 || capture->end_notifier < 0
			    ? errno
			    : pthread_create(&capture->drainer, NULL, run_drainer, capture);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	capture->draining = !fault;
	if (!fault && !pacer_watch_reader(capture->pacer, capture->drainer))
		fault = errno;
	return !fault || FAIL(error, "cannot start reading events: %s; raise the limit (ulimit)",
			      strerror(fault));
}

bool capture_arm(struct capture *capture, struct error *error)
{
	const struct capture_options *options = &capture->options;
	struct targets targets = {
		options->scope,	 options->follow,
		options->cgroup, capture->command ? command_pid(capture->command) : 0,
		capture->pids,	 capture->pid_count
	};
	struct buffer first = { 0 };
	bool ok = true;

	while (ok && capture->sources_started < options->source_count) {
		struct source *source = options->sources[capture->sources_started++];

		ok = !source->start ||
		     source->start(source, &capture->kernel, &targets, &first, error);
	}
	backlog_put(capture->backlog, &first);
	buffer_free(&first);
	if (ok && capture->ptracer)
		ok = ptracer_attach(capture->ptracer, capture->command, &targets, error);
	ok = ok && start_drainer(capture, error);
	FOR_EACH_SOURCE (capture, source, arm)
		ok = ok && source->arm(source, &capture->kernel, &targets, error);
	capture->is_armed =
		ok && hotplug_start(&capture->hotplug, &capture->kernel, options, error);
	return capture->is_armed;
}

bool capture_start(struct capture *capture, struct error *error)
{
	int interrupts = descriptor_keep(signalfd(-1, &capture->options.interrupts, SFD_CLOEXEC));

	if (interrupts < 0)
		return FAIL(error, "cannot watch for signals: %s; raise the limit (ulimit)",
			    strerror(errno));
	capture->wakers[WAKE_INTERRUPT].fd = interrupts;
	eventfd_write(capture->wakers[WAKE_ORDER].fd, 1);
	return true;
}

bool capture_next(struct capture *capture, struct buffer *batch)
{
	if (!backlog_take(capture->backlog, batch)) {
		capture_stop(capture);
		buffer_add(batch, capture->batch.bytes, capture->batch.size);
		capture->batch.size = 0;
		return batch->size;
	}
	FOR_EACH_SOURCE (capture, source, refine)
		source->refine(source, batch);
	return true;
}

void capture_stop(struct capture *capture)
{
	if (!capture->draining)
		return;
	backlog_abandon(capture->backlog);
	eventfd_write(capture->wakers[WAKE_ORDER].fd, 2);
	pacer_release_reader(capture->pacer);
	pthread_join(capture->drainer, NULL);
	capture->draining = false;
	/* This thread has gone on reading the backlog, and opening files to name its frames. */
	capture->batch.size = 0;
	add_warning(capture, TOPIC_BACKLOG, true);
	add_warning(capture, TOPIC_DESCRIPTORS, true);
}

int capture_end_notifier(const struct capture *capture)
{
	return capture->end_notifier;
}

u64 capture_bytes_left(const struct capture *capture)
{
	return backlog_size(capture->backlog);
}

void capture_skip_rest(struct capture *capture)
{
	backlog_abandon(capture->backlog);
}

struct interrupts capture_interrupts(const struct capture *capture)
{
	return capture->interrupts;
}

bool capture_has_targets(const struct capture *capture)
{
	if (capture->options.scope != SCOPE_THREADS)
		return !capture->command_ended;
	return capture->command ||
	       __atomic_load_n(&capture->kernel.counters->live_threads, __ATOMIC_ACQUIRE) > 0;
}

void capture_add_totals(const struct capture *capture, struct call_totals *totals)
{
	if (!capture->ptracer)
		kernel_add_totals(&capture->kernel, totals);
}

u64 capture_time_paused(const struct capture *capture)
{
	return pacer_time_paused(capture->pacer);
}

const char *capture_backlog_trouble(const struct capture *capture)
{
	return capture->backlog_trouble;
}

const struct warnings *capture_warnings(const struct capture *capture)
{
	return &capture->warnings;
}
