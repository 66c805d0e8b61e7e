/*
 * The ptrace back end. A process of its own traces the targets and writes the usual records into
 * one ring, so that the rest of a capture is the same. It is a process, not a thread, because a
 * seccomp filter cannot be removed: whatever becomes of spoor, it has to stay until the targets
 * have ended.
 */
#include "capture/backend.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/cold_entries.h"
#include "capture/process/fetch.h"
#include "capture/process/own_tasks.h"
#include "capture/ptrace/call_filter.h"
#include "capture/ptrace/tracer.h"

#define POLL_MICROSECONDS 50

struct ptracer {
	struct backend backend;
	struct channel *channel;
	size_t channel_size;
	struct tracer_descriptors kept;
	pid_t pid; /* 0 once it is gone */
	bool died;
	bool stays; /* for the sake of the filter, or of a held command */
};

static struct ptracer *ptracer_of(struct backend *backend)
{
	return container_of(backend, struct ptracer, backend);
}

/* Only the tracer knows of the others. */
static struct thread_list list_threads(const struct targets *targets)
{
	struct thread_list list = { 0 };

	for (size_t i = 0; i < targets->pid_count; i++)
		APPEND(list.tids, list.count, targets->pids[i]);
	return list;
}

static bool start_source(struct backend *backend, struct source *source, struct error *error)
{
	return !HAS_STEP(source, ptrace, start) ||
	       source->ptrace->start(source, &ptracer_of(backend)->kept, error);
}

/* Before its time, that is. */
static bool has_died(struct ptracer *ptracer)
{
	if (ptracer->pid && waitpid(ptracer->pid, NULL, WNOHANG)) {
		ptracer->pid = 0;
		ptracer->died = ptracer->channel->state != TRACER_DONE;
		ptracer->channel->ring.busy = false;
	}
	return ptracer->died;
}

/* Forks the tracer, and waits until it has all the targets. */
static bool seize_targets(struct backend *backend, struct command *command, struct error *error)
{
	struct ptracer *ptracer = ptracer_of(backend);
	struct channel *channel = ptracer->channel;
	struct tracer tracer = { backend->options, &backend->targets, channel, ptracer->kept };

	if (command) {
		command_await_gate(command);
		ptracer->stays = tracer.filters =
			!backend->targets.pid_count && filter_calls(backend->options, command);
	}
	if (command && command_daemon(command)) {
		tracer.daemon = command_daemon(command);
		APPEND(ptracer->kept.all, ptracer->kept.count,
		       daemon_hold_descriptor(tracer.daemon));
		tracer.kept = ptracer->kept;
		ptracer->stays = true;
	}
	error_set(&channel->error, "the tracer's process was killed");

	pid_t pid = fork();

	if (pid < 0)
		return lacks_resources(error, "start the tracer");
	if (!pid)
		run_tracer(&tracer);
	ptracer->pid = pid;
	while (channel->state == TRACER_ATTACHING && !has_died(ptracer))
		usleep(POLL_MICROSECONDS);
	*error = channel->error;
	return channel->state >= TRACER_WRITING;
}

static void introduce_drainer(struct backend *backend)
{
	ptracer_of(backend)->channel->reader = gettid();
}

static void silence_doorbell(struct backend *backend)
{
	eventfd_read(backend->doorbell, &(eventfd_t){ 0 });
}

static bool tend(struct backend *backend, bool sweeps)
{
	return !has_died(ptracer_of(backend));
}

static void take_losses(struct backend *backend, u64 time, bool sweeps, bool last,
			struct buffer *batch)
{
	if (last)
		overflow_copy(&ptracer_of(backend)->channel->overflow, time, batch);
}

static bool check_tracer(struct backend *backend, struct error *error)
{
	return !has_died(ptracer_of(backend)) ||
	       FAIL(error, "the tracer's process was killed, so the trace ends early");
}

static bool check_pokes(struct backend *backend, struct error *error)
{
	struct failed_pokes failed = ptracer_of(backend)->channel->failed_pokes;
	struct error cause;

	if (failed.argument > failed.argument_count)
		error_set(&cause, "the call has only %u", failed.argument_count);
	else
		error_set(&cause, "there is no memory at %#llx", failed.address);
	return !failed.count ||
	       FAIL(error, "could not poke argument %u in thread %d, as %s; %llu poke%s failed",
		    failed.argument, failed.tid, cause.message, failed.count,
		    failed.count == 1 ? "" : "s");
}

static void detach(struct backend *backend)
{
	struct ptracer *ptracer = ptracer_of(backend);

	ptracer->channel->must_detach = true;
	while (ptracer->channel->state == TRACER_WRITING && !has_died(ptracer) && ptracer->pid) {
		kill(ptracer->pid, SIGTERM);
		usleep(POLL_MICROSECONDS);
	}
	if (ptracer->pid && !ptracer->stays) {
		waitpid(ptracer->pid, NULL, 0);
		ptracer->pid = 0;
	}
}

static void close_backend(struct backend *backend)
{
	struct ptracer *ptracer = ptracer_of(backend);

	detach(backend);
	close(backend->doorbell);
	munmap(ptracer->channel, ptracer->channel_size);
	free(ptracer->kept.all);
	free(backend->rings);
	free(ptracer);
}

static const struct backend_ops ops = {
	.start_source = start_source,
	.seize_targets = seize_targets,
	.introduce_drainer = introduce_drainer,
	.silence_doorbell = silence_doorbell,
	.tend = tend,
	.complete_entry = complete_cold_entry,
	.take_losses = take_losses,
	.checks = { check_tracer },
	.detach = detach,
	.check_pokes = check_pokes,
	.close = close_backend,
};

struct backend *ptrace_backend_open(const struct capture_options *options, struct error *error)
{
	/* A record and its stack, with as much again for it to run over the ring's end. */
	u32 ring_size = 1U << (32 - __builtin_clz(4 * process_record_limit(options->program) - 1));
	size_t size = sizeof(struct channel) + 2 * (size_t)ring_size;
	struct channel *channel = map_shared(size);
	int doorbell = channel ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;

	if (doorbell < 0) {
		lacks_resources(error, "make the ring");
		return NULL;
	}

	struct ptracer *ptracer = allocate(1, sizeof(*ptracer));
	struct backend *backend = &ptracer->backend;

	*ptracer = (struct ptracer){ { &ops, options, .targets.list_threads = list_threads,
				       .doorbell = doorbell, &channel->counters, &channel->pacing },
				     channel,
				     size };
	APPEND(backend->rings, backend->ring_count,
	       (struct ring_view){ &channel->ring, ring_size });
	APPEND(ptracer->kept.all, ptracer->kept.count, doorbell);
	channel->ring_size = ring_size;
	channel->doorbell = doorbell;
	channel->counters.live_threads = 1;
	channel->waits_for_room = options->when_full == WHEN_FULL_WAIT;
	channel->spoor = channel->reader = getpid();
	return backend;
}
