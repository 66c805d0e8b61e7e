/* The reader's side of a capture: sets it up, takes its records, and ends it. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/attach.h"
#include "capture/capture_state.h"
#include "capture/clock.h"
#include "capture/process/own_tasks.h"

#define BACKLOG_MEMORY ((size_t)32 << 20)

struct capture *capture_open(const struct capture_options *options, struct obstacle *obstacle,
			     struct error *error)
{
	struct capture *capture = allocate(1, sizeof(*capture));

	capture->options = *options;
	*obstacle = (struct obstacle){ 0 };

	struct backend *backend = options->backend == BACKEND_PTRACE
					  ? ptrace_backend_open(&capture->options, error)
					  : bpf_backend_open(&capture->options, obstacle, error);

	if (!backend) {
		free(capture);
		return NULL;
	}
	backend->targets.scope = options->scope;
	backend->targets.follow = options->follow;
	backend->targets.skips_descendants = options->skips_descendants;
	backend->targets.cgroup = options->cgroup;
	capture->backend = backend;
	capture->end_notifier = -1;
	for (int i = 0; i < WAKE_COUNT; i++)
		capture->wakers[i] = (struct pollfd){ -1, POLLIN };
	capture->backlog = backlog_new(BACKLOG_MEMORY);
	progress_init(&capture->output);
	capture->opened = capture->swept = backend->pacing->heartbeat = clock_now();
	clock_watch_init(&capture->clock);
	capture->clock.notes_follow_changes = options->backend == BACKEND_PTRACE;
	capture->first_realtime_offset = capture->clock.realtime_offset;
	return capture;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	capture_stop(capture);
	stop_sources(capture);
	for (int i = WAKE_DOORBELL + 1; i < WAKE_COUNT; i++)
		release_fd(&capture->wakers[i].fd);
	release_fd(&capture->end_notifier);
	merger_free(capture->merger);
	backlog_free(capture->backlog);
	free(capture->backlog_trouble);
	buffer_free(&capture->batch);
	warnings_free(&capture->warnings);

	struct targets *targets = &capture->backend->targets;

	if (targets->refusals)
		munmap(targets->refusals, targets->pid_count * sizeof(*targets->refusals));
	free(targets->pids);
	capture->backend->ops->close(capture->backend);
	free(capture);
}

void capture_add_process(struct capture *capture, pid_t pid)
{
	APPEND(capture->backend->targets.pids, capture->backend->targets.pid_count, pid);
}

bool capture_add_command(struct capture *capture, struct command *command,
			 enum command_entrance entrance, struct error *error)
{
	pid_t pid = command_pid(command);

	capture->backend->targets.entrance = entrance;
	capture->command = command;
	capture->backend->counters->command_pid = capture->backend->targets.command = pid;
	capture->wakers[WAKE_COMMAND_EXIT].fd = (int)syscall(SYS_pidfd_open, pid, 0);
	return capture->wakers[WAKE_COMMAND_EXIT].fd >= 0 ||
	       lacks_resources(error, "watch the command");
}

static bool start_sources(struct capture *capture, struct error *error)
{
	struct backend *backend = capture->backend;
	SCOPED_BUFFER struct buffer first = { 0 };
	bool ok = true;

	while (ok && capture->sources_started < capture->options.source_count) {
		struct source *source = capture->options.sources[capture->sources_started++];

		ok = backend->ops->start_source(backend, source, error);
		if (ok && HAS_STEP(source, reader, start))
			source->reader->start(source, &backend->targets, &first);
	}
	backlog_put(capture->backlog, &first);
	return ok;
}

static bool start_drainer(struct capture *capture, struct error *error)
{
	capture->merger = merger_new(capture->backend->rings, capture->backend->ring_count);
	capture->end_notifier = eventfd(0, EFD_CLOEXEC);
	capture->wakers[WAKE_ORDER].fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	capture->draining = capture->end_notifier >= 0 && capture->wakers[WAKE_ORDER].fd >= 0 &&
			    start_thread(&capture->drainer, run_drainer, capture);
	return capture->draining || lacks_resources(error, "start reading events");
}

bool capture_arm(struct capture *capture, struct error *error)
{
	struct backend *backend = capture->backend;
	const struct backend_ops *ops = backend->ops;
	struct targets *targets = &backend->targets;

	if (targets->pid_count &&
	    !(targets->refusals = map_shared(targets->pid_count * sizeof(*targets->refusals))))
		return lacks_resources(error, "attach");

	bool ok = (!ops->mark_targets ||
		   ops->mark_targets(backend, capture->opened, &capture->batch, error)) &&
		  start_sources(capture, error) &&
		  (!ops->seize_targets || ops->seize_targets(backend, capture->command, error)) &&
		  start_drainer(capture, error) &&
		  (!ops->arm || ops->arm(backend, capture->drainer, error));

	FOR_EACH_SOURCE (source, &capture->options, reader, arm)
		ok = ok && source->reader->arm(source, error);
	capture->is_armed = ok;
	return ok;
}

const struct error *capture_refusal(const struct capture *capture, size_t index)
{
	const struct error *refusals = capture->backend->targets.refusals;

	return refusals && *refusals[index].message ? &refusals[index] : NULL;
}

s64 capture_realtime_offset(const struct capture *capture)
{
	return capture->first_realtime_offset;
}

bool capture_start(struct capture *capture, struct error *error)
{
	int interrupts = descriptor_keep(signalfd(-1, &capture->options.interrupts, SFD_CLOEXEC));

	if (interrupts < 0)
		return lacks_resources(error, "watch for signals");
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
	FOR_EACH_SOURCE (source, &capture->options, reader, refine)
		source->reader->refine(source, batch);
	return true;
}

void capture_stop(struct capture *capture)
{
	if (!capture->draining)
		return;
	backlog_abandon(capture->backlog);
	eventfd_write(capture->wakers[WAKE_ORDER].fd, 2);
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

void capture_give_totals(const struct capture *capture, totals_function *take, void *context)
{
	if (capture->backend->ops->give_totals)
		capture->backend->ops->give_totals(capture->backend, take, context);
}

u64 capture_calls_without_start(const struct capture *capture)
{
	return capture->backend->counters->calls_without_start;
}

bool capture_check_pokes(const struct capture *capture, struct error *error)
{
	struct backend *backend = capture->backend;

	return !backend->ops->check_pokes || backend->ops->check_pokes(backend, error);
}

u64 capture_time_paused(const struct capture *capture)
{
	return capture->backend->pacing->time_paused;
}

const char *capture_backlog_trouble(const struct capture *capture)
{
	return capture->backlog_trouble;
}

const struct warnings *capture_warnings(const struct capture *capture)
{
	return &capture->warnings;
}
