#include "capture/ptrace/backend.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/fetch.h"
#include "capture/ptrace/call_filter.h"
#include "capture/ptrace/tracer.h"

#define POLL_MICROSECONDS 50

struct ptracer {
	const struct capture_options *options;
	struct channel *channel;
	size_t channel_size;
	pid_t pid; /* 0 once it is gone */
	bool died;
	bool stays; /* for the sake of the filter */
};

struct ptracer *ptracer_new(struct kernel *kernel, const struct capture_options *options,
			    struct error *error)
{
	/* A record and its stack, with as much again for it to run over the ring's end. */
	u32 ring_size = 1U << (32 - __builtin_clz(4 * process_record_limit(options->program) - 1));
	size_t size = sizeof(struct channel) + 2 * (size_t)ring_size;
	struct channel *channel =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int doorbell = channel == MAP_FAILED ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (doorbell < 0) {
		error_set(error, "cannot make the ring: %s; raise the limit (ulimit)",
			  strerror(errno));
		return NULL;
	}

	struct ptracer *ptracer = allocate(1, sizeof(*ptracer));

	*ptracer = (struct ptracer){ options, channel, size };
	channel->ring_size = ring_size;
	channel->counters.live_threads = 1;
	kernel->doorbell = channel->doorbell = doorbell;
	kernel->counters = &channel->counters;
	APPEND(kernel->rings, kernel->ring_count,
	       ((struct ring_view){ &channel->ring, ring_size }));
	return ptracer;
}

bool ptracer_has_died(struct ptracer *ptracer)
{
	if (ptracer->pid && waitpid(ptracer->pid, NULL, WNOHANG)) {
		ptracer->pid = 0;
		ptracer->died = ptracer->channel->state != TRACER_SILENT;
		ptracer->channel->ring.busy = false;
	}
	return ptracer->died;
}

bool ptracer_attach(struct ptracer *ptracer, struct command *command, const struct targets *targets,
		    struct error *error)
{
	struct channel *channel = ptracer->channel;
	struct tracer tracer = { ptracer->options, targets, channel, .spoor = getpid() };

	if (command) {
		command_await_gate(command);
		ptracer->stays = tracer.filters =
			!targets->pid_count && filter_calls(ptracer->options, command);
	}
	error_set(&channel->error, "the tracer's process was killed");

	pid_t pid = fork();

	if (pid < 0)
		return FAIL(error, "cannot start the tracer: %s; raise the limit (ulimit)",
			    strerror(errno));
	if (!pid)
		run_tracer(&tracer);
	ptracer->pid = pid;
	while (channel->state == TRACER_ATTACHING && !ptracer_has_died(ptracer))
		usleep(POLL_MICROSECONDS);
	*error = channel->error;
	return channel->state >= TRACER_WRITING;
}

void ptracer_detach(struct ptracer *ptracer)
{
	ptracer->channel->is_dismissed = true;
	while (ptracer->channel->state == TRACER_WRITING && !ptracer_has_died(ptracer) &&
	       ptracer->pid) {
		kill(ptracer->pid, SIGTERM);
		usleep(POLL_MICROSECONDS);
	}
	if (ptracer->pid && !ptracer->stays) {
		waitpid(ptracer->pid, NULL, 0);
		ptracer->pid = 0;
	}
}

void ptracer_free(struct ptracer *ptracer)
{
	if (!ptracer)
		return;
	ptracer_detach(ptracer);
	close(ptracer->channel->doorbell);
	munmap(ptracer->channel, ptracer->channel_size);
	free(ptracer);
}
