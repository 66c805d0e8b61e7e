/*
 * Works until its input ends, and fails if it notices a tracer: by a signal, an interrupted sleep,
 * a wrong result, or a descriptor. Each thread numbers its steps, and a step is a call, a function,
 * a USDT probe and a mark. Short threads and children come and go meanwhile.
 *
 * For each line of input it prints its steps so far, whether step() has a breakpoint, the count of
 * the semaphore, and whether marks are on.
 */
#define _SDT_HAS_SEMAPHORES 1

#include <signal.h>
#include <spoor/trace.h>
#include <sys/sdt.h>

#include "support.h"

#define WORKERS 2
#define STEPS_BETWEEN_NAPS 20
#define SHORT_LIFE 3

volatile unsigned short busy_step_semaphore __attribute__((section(".probes")));
static volatile bool ending;
static long steps;

__attribute__((noipa)) long step(long number)
{
	numbered_call(number);
	REQUIRE(errno == EBADF);
	if (busy_step_semaphore)
		STAP_PROBE1(busy, step, number);
	return number + 1;
}

static long take_steps(long number, int count)
{
	for (long end = number + count; number < end; number++) {
		REQUIRE(step(number) == number + 1);
		trace_printf("%ld", number);
	}
	__atomic_add_fetch(&steps, count, __ATOMIC_RELAXED);
	return number;
}

static void *work(void *unused)
{
	for (long number = 1; !ending; number = take_steps(number, STEPS_BETWEEN_NAPS))
		REQUIRE(usleep(500) == 0);
	return unused;
}

static void *live_briefly(void *unused)
{
	take_steps(1, SHORT_LIFE);
	return unused;
}

static void *breed(void *unused)
{
	for (int status; !ending;) {
		pid_t child = fork();

		if (!child)
			_exit(step(1) != 2);
		REQUIRE(waitpid(child, &status, 0) == child && status == 0);
		pthread_join(start_thread(live_briefly, NULL), NULL);
		REQUIRE(usleep(5000) == 0);
	}
	return unused;
}

static void notice_signal(int number)
{
	_exit(128 + number);
}

int main(void)
{
	pthread_t threads[WORKERS + 1];
	int free_descriptor = dup(0);
	char byte;

	close(free_descriptor);
	for (int number = 1; number < NSIG; number++)
		signal(number, number == SIGCHLD ? SIG_DFL : notice_signal);
	for (int i = 0; i <= WORKERS; i++)
		threads[i] = start_thread(i ? work : breed, NULL);
	for (ssize_t size; (size = read(0, &byte, 1));) {
		REQUIRE(size == 1);
		dprintf(1, "%ld %d %d %d\n", __atomic_load_n(&steps, __ATOMIC_RELAXED),
			*(volatile unsigned char *)step == 0xcc, busy_step_semaphore,
			!!spoor_enabled());
	}
	ending = true;
	for (int i = 0; i <= WORKERS; i++)
		pthread_join(threads[i], NULL);
	REQUIRE(dup(0) == free_descriptor);
	announce("done");
	return 0;
}
