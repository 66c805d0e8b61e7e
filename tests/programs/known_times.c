/*
 * Threads that sleep, spin side by side on one CPU, and wait for a pipe. Each prints its name and
 * id, the clock before it was made, at its start and at its end, and the CPU time that it has used.
 */
#include <sys/prctl.h>
#include <time.h>

#include "support.h"

#define NAPS 3
#define NAP_MS 20
#define SPIN_MS 60

struct role {
	const char *name;
	void (*work)(void);
	long made;
};

static int ends[2];
static pthread_barrier_t together;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void nap(void)
{
	for (int i = 0; i < NAPS; i++)
		usleep(NAP_MS * 1000);
	REQUIRE(write(ends[1], "!", 1) == 1);
}

static void spin(void)
{
	long until = now(CLOCK_THREAD_CPUTIME_ID) + SPIN_MS * 1000000L;

	while (now(CLOCK_THREAD_CPUTIME_ID) < until) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
	}
}

static void await_byte(void)
{
	char byte;

	REQUIRE(read(ends[0], &byte, 1) == 1);
}

static void *play(void *argument)
{
	const struct role *role = argument;
	long start = now(CLOCK_MONOTONIC);

	prctl(PR_SET_NAME, role->name);
	pthread_barrier_wait(&together);
	role->work();
	dprintf(STDOUT_FILENO, "%s %d %ld %ld %ld %ld\n", role->name, gettid(), role->made, start,
		now(CLOCK_MONOTONIC), now(CLOCK_THREAD_CPUTIME_ID));
	return NULL;
}

int main(void)
{
	struct role roles[] = {
		{ "reader", await_byte }, { "sleeper", nap }, { "spinner", spin }, { "rival", spin }
	};
	pthread_t threads[4];

	REQUIRE(pipe(ends) == 0);
	move_to_cpu(0);
	pthread_barrier_init(&together, NULL, 4);
	for (int i = 0; i < 4; i++) {
		roles[i].made = now(CLOCK_MONOTONIC);
		threads[i] = start_thread(play, &roles[i]);
	}
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
