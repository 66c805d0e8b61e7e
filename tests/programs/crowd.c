/*
 * crowd KIND COUNT CALLS: COUNT workers each make CALLS calls, numbered from 1. They are
 *
 *	threads		threads that all exist at once
 *	hoppers		such threads, that go round the CPUs
 *	processes	processes, a few at a time
 *	reuse		processes and threads in turn, that all get one id; needs a PID namespace
 *	execs		threads that each go on counting after their exec, which kills busy siblings
 */
#include "support.h"

#define PROCESSES_AT_ONCE 4
#define CALLS_ON_ONE_CPU 100
#define SIBLINGS 2
#define SMALL_STACK (64 << 10)

static long count, calls;
static bool hopping;
static pthread_barrier_t all_exist;

static void count_up(long first, long last)
{
	for (long number = first; number <= last; number++) {
		if (hopping && number % CALLS_ON_ONE_CPU == 0)
			move_to_cpu(gettid() + number / CALLS_ON_ONE_CPU);
		numbered_call(number);
	}
}

static void *work_with_the_others(void *unused)
{
	pthread_barrier_wait(&all_exist);
	count_up(1, calls);
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[count];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	pthread_barrier_init(&all_exist, NULL, count);
	for (long i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], &small, work_with_the_others, NULL) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void start_process(void)
{
	pid_t child = fork();

	REQUIRE(child >= 0);
	if (child)
		return;
	count_up(1, calls);
	_exit(0);
}

static void run_processes(void)
{
	for (long i = 0; i < count; i++) {
		if (i >= PROCESSES_AT_ONCE)
			wait(NULL);
		start_process();
	}
	while (wait(NULL) > 0)
		continue;
}

static void *work(void *unused)
{
	count_up(1, calls);
	return unused;
}

/* A thread can be joined a moment before its id is free. */
static void run_with_one_id(void)
{
	int last_pid = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);

	for (long i = 0; i < count; i++) {
		REQUIRE(pwrite(last_pid, "999", 3, 0) == 3);
		if (i % 2) {
			pthread_join(start_thread(work, NULL), NULL);
			while (tgkill(getpid(), 1000, 0) == 0)
				sched_yield();
		} else {
			start_process();
			wait(NULL);
		}
	}
}

static void *keep_busy(void *unused)
{
	for (;;)
		sched_yield();
	return unused;
}

static void *work_and_exec(void *argv)
{
	char left[24];

	count_up(1, calls / 2);
	snprintf(left, sizeof(left), "%ld", count - 1);
	((char **)argv)[2] = left;
	setenv("CROWD_HALF_DONE", "", true);
	REQUIRE(execv(*(char **)argv, argv) == 0);
	return NULL;
}

static void run_execs(char **argv)
{
	if (getenv("CROWD_HALF_DONE"))
		count_up(calls / 2 + 1, calls);
	if (!count)
		return;
	for (int i = 0; i < SIBLINGS; i++)
		start_thread(keep_busy, NULL);
	pthread_join(start_thread(work_and_exec, argv), NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 4);
	count = atol(argv[2]);
	calls = atol(argv[3]);
	hopping = strcmp(argv[1], "hoppers") == 0;
	if (hopping)
		move_to_cpu(0);
	if (hopping || strcmp(argv[1], "threads") == 0)
		run_threads();
	else if (strcmp(argv[1], "processes") == 0)
		run_processes();
	else if (strcmp(argv[1], "reuse") == 0)
		run_with_one_id();
	else
		run_execs(argv);
	return 0;
}
