#include "capture/process/own_tasks.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor_passing.h"

#define THREAD_COUNT_LIMIT 64

struct jobs {
	void (*run)(const void *context, size_t index);
	const void *context;
	size_t count;
	size_t next;
};

bool start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	sigset_t blocked, before;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);

	int code = pthread_create(thread, NULL, run, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return !code;
}

static void *run_jobs(void *context)
{
	struct jobs *jobs = context;

	for (size_t i; (i = __atomic_fetch_add(&jobs->next, 1, __ATOMIC_RELAXED)) < jobs->count;)
		jobs->run(jobs->context, i);
	return NULL;
}

void run_in_parallel(size_t count, size_t thread_count,
		     void (*job)(const void *context, size_t index), const void *context)
{
	struct jobs jobs = { job, context, count };
	size_t wanted = MIN(MIN(count, thread_count), THREAD_COUNT_LIMIT), helper_count = 0;
	pthread_t helpers[THREAD_COUNT_LIMIT];

	while (helper_count + 1 < wanted &&
	       !pthread_create(&helpers[helper_count], NULL, run_jobs, &jobs))
		helper_count++;
	run_jobs(&jobs);
	while (helper_count)
		pthread_join(helpers[--helper_count], NULL);
}

static void close_one(const void *fds, size_t index)
{
	close(((const int *)fds)[index]);
}

void close_in_parallel(const int *fds, size_t count, size_t thread_count)
{
	run_in_parallel(count, thread_count, close_one, fds);
}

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

void init_inheriting_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(mutex, &kind))
		pthread_mutex_init(mutex, NULL);
}

void await_semaphore(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

void become_daemon(const char *name, int *kept, size_t count)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, name);
	(void)!chdir("/");
	close_other_descriptors(kept, count);
}

void *map_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

bool lacks_resources(struct error *error, const char *action)
{
	return FAIL(error, "cannot %s: %s; raise the limit (ulimit)", action, strerror(errno));
}
