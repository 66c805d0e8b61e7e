#include "capture/points/vector_saver.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/cpus.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/responder.h"

#define DOORBELLS "vector_doorbells"
#define DOORBELL_SIZE 4096
#define THREAD_STACK_SIZE (128 << 10)
#define BINDING_TRIES 200
#define BINDING_PAUSE_US 5000

struct waiter {
	struct vector_saver *saver;
	u32 cpu;
	pthread_t thread;
	bool is_started;
};

struct vector_saver {
	struct source source;
	pthread_mutex_t lock;
	bool wanted;
	bool started;
	const struct kernel *kernel;
	int quit; /* an eventfd */
	sem_t ready;
	struct waiter *waiters; /* by CPU */
	u32 waiter_count;
};

/* Being woken is all the work that it has. If it fails, values on its CPU show as unreadable. */
static void *wait_for_hits(void *context)
{
	struct waiter *waiter = context;
	struct vector_saver *saver = waiter->saver;
	SCOPED_FD int doorbell =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, DOORBELL_SIZE, NULL);
	struct ring_buffer *reader = doorbell_reader_new(doorbell);
	struct pollfd watched[] = { { doorbell, POLLIN }, { saver->quit, POLLIN } };

	/* This waits for a grace period, so all threads do it at once. */
	if (reader)
		bpf_map_update_elem(kernel_map(saver->kernel, DOORBELLS), &waiter->cpu, &doorbell,
				    BPF_ANY);
	raise_thread_priority(PRIORITY_TOP);
	sem_post(&saver->ready);
	while (reader && !watched[1].revents) {
		poll(watched, ARRAY_SIZE(watched), -1);
		if (watched[0].revents)
			consume_readable(reader);
	}
	ring_buffer__free(reader);
	return NULL;
}

/* Binds it to its CPU again if it runs already. Returns whether it is bound. */
static bool start_waiter(struct waiter *waiter)
{
	cpu_set_t one[CPU_LIMIT / CPU_SETSIZE] = { 0 };
	pthread_attr_t attributes;
	sigset_t all;

	CPU_SET_S(waiter->cpu, sizeof(one), one);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setaffinity_np(&attributes, sizeof(one), one);

	bool bound = waiter->is_started
			     ? !pthread_setaffinity_np(waiter->thread, sizeof(one), one)
			     : !pthread_create(&waiter->thread, &attributes, wait_for_hits, waiter);

	waiter->is_started |= bound;
	pthread_attr_destroy(&attributes);
	return bound;
}

static void start_waiters(struct vector_saver *saver)
{
	u32 cpus = saver->kernel->cpu_count, started = 0;

	saver->quit = eventfd(0, EFD_CLOEXEC);
	if (saver->quit < 0)
		return;
	saver->waiters = allocate(cpus, sizeof(*saver->waiters));
	saver->waiter_count = cpus;
	for (u32 cpu = 0; cpu < cpus; cpu++) {
		saver->waiters[cpu] = (struct waiter){ saver, cpu };
		started += start_waiter(&saver->waiters[cpu]);
	}
	while (started--)
		await_semaphore(&saver->ready);
}

static bool renew_waiter(struct source *source, u32 cpu)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	pthread_mutex_lock(&saver->lock);
	/* Older kernels add a CPU to the cpusets some time after it has come online. */
	for (int tries = 1; saver->waiters && !start_waiter(&saver->waiters[cpu]) &&
			    tries < BINDING_TRIES && cpu_is_online(cpu);
	     tries++)
		usleep(BINDING_PAUSE_US);
	pthread_mutex_unlock(&saver->lock);
	return true;
}

static void start_waiters_once(struct vector_saver *saver, bool *condition)
{
	pthread_mutex_lock(&saver->lock);
	*condition = true;
	if (saver->wanted && saver->started && !saver->waiters)
		start_waiters(saver);
	pthread_mutex_unlock(&saver->lock);
}

void vector_saver_want(struct source *source)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	start_waiters_once(saver, &saver->wanted);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	saver->kernel = kernel;
	kernel_size_map(kernel, DOORBELLS, kernel->cpu_count);
	return true;
}

static bool start(struct source *source, struct kernel *kernel, struct error *error)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	start_waiters_once(saver, &saver->started);
	return true;
}

static void free_saver(struct source *source)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	if (saver->quit >= 0) {
		eventfd_write(saver->quit, 1);
		for (size_t i = 0; i < saver->waiter_count; i++) {
			if (saver->waiters[i].is_started)
				pthread_join(saver->waiters[i].thread, NULL);
		}
		close(saver->quit);
	}
	sem_destroy(&saver->ready);
	free(saver->waiters);
	free(saver);
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, start,
					    .renew_cpu = renew_waiter };

struct source *vector_saver_new(void)
{
	struct vector_saver *saver = allocate(1, sizeof(*saver));

	*saver = (struct vector_saver){ { &bpf_steps, .free = free_saver },
					PTHREAD_MUTEX_INITIALIZER,
					.quit = -1 };
	sem_init(&saver->ready, 0, 0);
	return &saver->source;
}
