#include "capture/uprobes/patches.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/images/image.h"

#define EXIT_POLL_US 20

struct patch {
	u64 address;
	u8 bytes[BREAKPOINT_SIZE];
};

struct job {
	const struct patches *patches;
	pid_t tid;
	int memory;
	size_t done;
	int code; /* that stopped it */
	pid_t tracer;
};

void patches_add(struct patches *patches, u64 address, const u8 bytes[BREAKPOINT_SIZE])
{
	struct patch patch = { address };

	memcpy(patch.bytes, bytes, BREAKPOINT_SIZE);
	APPEND(patches->items, patches->count, patch);
}

static void write_rest(struct job *job)
{
	for (; job->done < job->patches->count; job->done++) {
		const struct patch *patch = &job->patches->items[job->done];

		if (pwrite(job->memory, patch->bytes, BREAKPOINT_SIZE, (off_t)patch->address) > 0)
			continue;
		job->code = errno;
		if (pread(job->memory, &(u8){ 0 }, 1, (off_t)patch->address) > 0)
			return;
	}
	job->code = 0;
}

/* Attaching does not stop the thread, and this one's end detaches it. */
static void *write_rest_as_tracer(void *context)
{
	struct job *job = context;

	job->tracer = gettid();
	if (!ptrace(PTRACE_SEIZE, job->tid, 0, 0))
		write_rest(job);
	else
		job->code = errno == ESRCH ? 0 : errno;
	return NULL;
}

/* Some kernels let only a process's tracer write to pages that are read-only. */
static void try_as_tracer(struct job *job)
{
	pthread_t tracer;

	if (pthread_create(&tracer, NULL, write_rest_as_tracer, job))
		return;
	pthread_join(tracer, NULL);
	while (!tgkill(getpid(), job->tracer, 0))
		usleep(EXIT_POLL_US);
}

enum restoration patches_apply(struct patches *patches, pid_t tid)
{
	if (!patches->count)
		return RESTORED_NOTHING;

	struct job job = { patches, tid, open_memory(tid, O_RDWR) };

	if (job.memory < 0) {
		job.code = errno == ENOENT || errno == ESRCH ? 0 : errno;
	} else {
		write_rest(&job);
		if (job.code == EIO)
			try_as_tracer(&job);
		close(job.memory);
	}
	free(patches->items);
	*patches = (struct patches){ 0 };
	errno = job.code;
	return job.code ? RESTORE_FAILED : RESTORED_SOME;
}
