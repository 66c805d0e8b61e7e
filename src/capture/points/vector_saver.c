#include "capture/points/vector_saver.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

#define DOORBELL_SIZE 4096
#define THREAD_STACK_SIZE (128 << 10)

struct waiter {
	struct vector_saver *saver;
	u32 cpu;
	pthread_t thread;
};

struct vector_saver {
	struct source source;
	pthread_mutex_t lock;
	bool wanted;
	bool started;
	struct bpf_map *doorbells;
	int quit; /* an eventfd */
	sem_t ready;
	struct waiter *waiters;
	size_t waiter_count;
};

static int ignore_record(void *context, void *data, size_t size)
{
	return 0;
}

static void outrank_others(void)
{
	struct sched_param highest = { sched_get_priority_max(SCHED_FIFO) };

	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &highest))
		setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
}

/* Being woken is all the work that it has. If it fails, values on its CPU show as unreadable. */
static void *wait_for_hits(void *context)
{
	struct waiter *waiter = context;
	struct vector_saver *saver = waiter->saver;
	int doorbell = bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, DOORBELL_SIZE, NULL);
	struct ring_buffer *reader = ring_buffer__new(doorbell, ignore_record, NULL, NULL);
	struct pollfd watched[] = { { doorbell, POLLIN }, { saver->quit, POLLIN } };

	/* This waits for a grace period, so all threads do it at once. */
	if (reader)
		bpf_map_update_elem(bpf_map__fd(saver->doorbells), &waiter->cpu, &doorbell,
				    BPF_ANY);
	outrank_others();
	sem_post(&saver->ready);
	while (reader && !watched[1].revents) {
		poll(watched, ARRAY_SIZE(watched), -1);
		ring_buffer__consume(reader);
	}
	ring_buffer__free(reader);
	close(doorbell);
	return NULL;
}

static bool start_waiter(struct waiter *waiter)
{
	size_t size = CPU_ALLOC_SIZE(waiter->cpu + 1);
	cpu_set_t *one = allocate(1, size);
	pthread_attr_t attributes;
	sigset_t all;

	CPU_SET_S(waiter->cpu, size, one);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setaffinity_np(&attributes, size, one);

	bool started = !pthread_create(&waiter->thread, &attributes, wait_for_hits, waiter);

	pthread_attr_destroy(&attributes);
	free(one);
	return started;
}

static void start_waiters(struct vector_saver *saver)
{
	u32 cpus = bpf_map__max_entries(saver->doorbells);

	saver->quit = eventfd(0, EFD_CLOEXEC);
	saver->waiters = allocate(cpus, sizeof(*saver->waiters));
	for (u32 cpu = 0; cpu < cpus && saver->quit >= 0; cpu++) {
		saver->waiters[saver->waiter_count] = (struct waiter){ saver, cpu };
		saver->waiter_count += start_waiter(&saver->waiters[saver->waiter_count]);
	}
	for (size_t ready = 0; ready < saver->waiter_count;)
		ready += !sem_wait(&saver->ready);
}

static void reach(struct vector_saver *saver, bool *condition)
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

	reach(saver, &saver->wanted);
}

static bool configure(struct source *source, struct bpf_object *object, const struct btf *types,
		      struct settings *settings, struct error *error)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	saver->doorbells = bpf_object__find_map_by_name(object, "vector_doorbells");
	bpf_map__set_max_entries(saver->doorbells, MAX(libbpf_num_possible_cpus(), 1));
	return true;
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	reach(saver, &saver->started);
	return true;
}

static void free_saver(struct source *source)
{
	struct vector_saver *saver = container_of(source, struct vector_saver, source);

	if (saver->quit >= 0) {
		eventfd_write(saver->quit, 1);
		for (size_t i = 0; i < saver->waiter_count; i++)
			pthread_join(saver->waiters[i].thread, NULL);
		close(saver->quit);
	}
	sem_destroy(&saver->ready);
	free(saver->waiters);
	free(saver);
}

struct source *vector_saver_new(void)
{
	struct vector_saver *saver = allocate(1, sizeof(*saver));

	*saver = (struct vector_saver){
		{ .variant = VARIANT_FULL,
		  .configure = configure,
		  .start = start,
		  .free = free_saver },
		PTHREAD_MUTEX_INITIALIZER,
		.quit = -1,
	};
	sem_init(&saver->ready, 0, 0);
	return &saver->source;
}
