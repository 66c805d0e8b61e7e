/*
 * preempted KIND THREADS COUNT: threads that share one CPU each do COUNT things, which carry their
 * own proof. A real-time thread keeps preempting them. The things are
 *
 *	calls		an lseek that returns its offset, and a getppid
 *	forks		a child that makes one numbered call
 *	operations	an io_uring read of a closed descriptor, whose offset is its number
 *	strings		a call of with_string()
 *	doubles		a call of with_double()
 */
#include <linux/io_uring.h>

#include "support.h"

#define FIRST_OFFSET 1000000
#define PREEMPTION_PERIOD_US 1000

static long count;
static pthread_barrier_t all_exist;

__attribute__((noipa)) long with_string(long tid, long i, const char *s)
{
	return tid + i + *s;
}

__attribute__((noipa)) double with_double(long tid, long i, double x)
{
	return (double)(tid + i) + x;
}

static void calls(long first)
{
	int file = memfd_create("file", 0);

	for (long i = first; i < first + count; i++) {
		lseek(file, FIRST_OFFSET + i, SEEK_SET);
		getppid();
	}
}

static void fork_once(long number)
{
	pid_t child = vfork();

	if (!child) {
		numbered_call(number);
		_exit(0);
	}
	REQUIRE(waitpid(child, NULL, 0) == child);
}

static void forks(long first)
{
	for (long i = first; i < first + count; i++)
		fork_once(i);
}

static void operations(long first)
{
	struct io_uring_params parameters = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &parameters),
	    access = PROT_READ | PROT_WRITE;
	char *rings = mmap(NULL, PAGE, access, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry = mmap(NULL, PAGE, access, MAP_SHARED, ring, IORING_OFF_SQES);

	REQUIRE(rings != MAP_FAILED && entry != MAP_FAILED);
	for (long i = first; i < first + count; i++) {
		*entry = (struct io_uring_sqe){ IORING_OP_READ, .fd = -1, .off = i };
		__atomic_add_fetch((unsigned int *)(rings + parameters.sq_off.tail), 1,
				   __ATOMIC_RELEASE);
		REQUIRE(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) ==
			1);
		__atomic_add_fetch((unsigned int *)(rings + parameters.cq_off.head), 1,
				   __ATOMIC_RELEASE);
	}
}

static void strings(long first)
{
	long tid = gettid();
	char text[48];

	for (long i = first; i < first + count; i++) {
		sprintf(text, "%ld-%ld", tid, i);
		with_string(tid, i, text);
	}
}

static void doubles(long first)
{
	long tid = gettid();

	for (long i = first; i < first + count; i++)
		with_double(tid, i, (double)i + 0.5);
}

static void (*work)(long first);

static void *run(void *index)
{
	pthread_barrier_wait(&all_exist);
	work((long)index * count);
	return NULL;
}

static void *preempt(void *unused)
{
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (;;)
		usleep(PREEMPTION_PERIOD_US);
	return unused;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*work)(long first);
	} kinds[] = { { "calls", calls },
		      { "forks", forks },
		      { "operations", operations },
		      { "strings", strings },
		      { "doubles", doubles } };

	REQUIRE(argc == 4);
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		work = strcmp(argv[1], kinds[i].name) ? work : kinds[i].work;
	REQUIRE(work);

	long thread_count = atol(argv[2]);
	pthread_t threads[thread_count];

	count = atol(argv[3]);
	move_to_cpu(0);
	pthread_barrier_init(&all_exist, NULL, thread_count);
	/* A test that wants to stop the tracer first holds the input open. */
	announce("ready");
	getchar();
	start_thread(preempt, NULL);
	for (long i = 0; i < thread_count; i++)
		threads[i] = start_thread(run, (void *)i);
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	announce("done");
	return 0;
}
