#include "capture/bpf/responder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

#define WRITER_PAUSE_US 100

struct responder {
	struct ring_buffer *reader;
	int doorbell;
	int quit; /* an eventfd */
	int period_ms;
	enum priority priority;
	void (*job)(void *context);
	void *context;
	pthread_t thread;
};

bool make_real_time(pthread_t thread, int priority)
{
	return !pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ priority });
}

void raise_thread_priority(int real_time_priority)
{
	struct sched_param current = { 0 };

	sched_getparam(0, &current);
	if (current.sched_priority < real_time_priority &&
	    !make_real_time(pthread_self(), real_time_priority))
		setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
}

bool may_be_real_time(void)
{
	struct sched_param before;
	int policy;

	pthread_getschedparam(pthread_self(), &policy, &before);

	bool may = make_real_time(pthread_self(), PRIORITY_RESPONDER);

	pthread_setschedparam(pthread_self(), policy, &before);
	return may;
}

/* An unfinished record is readable too, and its writer may be waiting for this very CPU. */
void consume_readable(struct ring_buffer *reader)
{
	if (ring_buffer__consume(reader) <= 0)
		usleep(WRITER_PAUSE_US);
}

static int ignore_record(void *context, void *data, size_t size)
{
	return 0;
}

static void *respond(void *context)
{
	struct responder *responder = context;
	struct pollfd wakers[] = { { responder->quit, POLLIN }, { responder->doorbell, POLLIN } };

	raise_thread_priority(responder->priority);
	while (!wakers[0].revents) {
		responder->job(responder->context);
		poll(wakers, ARRAY_SIZE(wakers), responder->period_ms);
		if (wakers[1].revents)
			consume_readable(responder->reader);
	}
	return NULL;
}

static void free_responder(struct responder *responder)
{
	ring_buffer__free(responder->reader);
	if (responder->quit >= 0)
		close(responder->quit);
	free(responder);
}

struct responder *responder_start(int doorbell, int period_ms, enum priority priority,
				  void (*job)(void *), void *context)
{
	struct responder *responder = allocate(1, sizeof(*responder));
	sigset_t all, before;

	*responder = (struct responder){ ring_buffer__new(doorbell, ignore_record, NULL, NULL),
					 doorbell,
					 eventfd(0, EFD_CLOEXEC),
					 period_ms,
					 priority,
					 job,
					 context };
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int fault = !responder->reader || responder->quit < 0
			    ? errno
			    : pthread_create(&responder->thread, NULL, respond, responder);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!fault) {
		/* As an ordinary thread, it might never get the CPU on which to do this itself. */
		make_real_time(responder->thread, priority);
		return responder;
	}
	free_responder(responder);
	errno = fault;
	return NULL;
}

void responder_stop(struct responder *responder)
{
	if (!responder)
		return;
	eventfd_write(responder->quit, 1);
	pthread_join(responder->thread, NULL);
	free_responder(responder);
}
