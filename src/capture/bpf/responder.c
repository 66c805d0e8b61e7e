#include "capture/bpf/responder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"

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

struct ring_buffer *doorbell_reader_new(int doorbell)
{
	return ring_buffer__new(doorbell, ignore_record, NULL, NULL);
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
	release_fd(&responder->quit);
	free(responder);
}

struct responder *responder_start(int doorbell, int period_ms, enum priority priority,
				  void (*job)(void *), void *context)
{
	struct responder *responder = allocate(1, sizeof(*responder));

	*responder = (struct responder){ doorbell_reader_new(doorbell),
					 doorbell,
					 eventfd(0, EFD_CLOEXEC),
					 period_ms,
					 priority,
					 job,
					 context };
	if (responder->reader && responder->quit >= 0 &&
	    start_thread(&responder->thread, respond, responder)) {
		/* As an ordinary thread, it might never get the CPU on which to do this itself. */
		make_real_time(responder->thread, priority);
		return responder;
	}

	int code = errno;

	free_responder(responder);
	errno = code;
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
