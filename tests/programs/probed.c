/*
 * Calls tick(), which has a USDT probe behind a semaphore, as its arguments or else its input say:
 *
 *   t  tick        s  print whether the probe is armed and its semaphore
 *   T  tick in a thread             f  go on in a child, until q
 *   e  exec itself with "t"         E  the same from a thread
 *   p  pairs of grandchildren that wake each other tick, and end at different times
 *   r  call relay(), which leaves by a tail call
 */
#define _SDT_HAS_SEMAPHORES 1

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 10

volatile unsigned short probed_tick_semaphore __attribute__((section(".probes")));
static char *self;
static int ticks;

__attribute__((noipa)) int tick(int number)
{
	if (probed_tick_semaphore)
		STAP_PROBE2(probed, tick, number, "tock");
	return number * 10;
}

__attribute__((noipa, optimize("O2", "optimize-sibling-calls"))) int relay(int number)
{
	return tick(number + 100);
}

static void *tick_once(void *unused)
{
	tick(++ticks);
	return unused;
}

static void *exec_self(void *unused)
{
	execl(self, self, "t", NULL);
	return unused;
}

static void in_thread(void *(*work)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
}

static void __attribute__((noreturn)) play(int from, int to, int serves, int lasts)
{
	char ball = 0;

	for (int i = 0; i < serves; i++) {
		if (write(to, &ball, 1) != 1 || read(from, &ball, 1) != 1)
			break;
	}
	while (lasts && read(from, &ball, 1) == 1)
		(void)!write(to, &ball, 1);
	tick(lasts);
	_exit(0);
}

/* On one CPU the kernel switches straight from one to the other. */
static void run_pair(int serves)
{
	int there[2], back[2];

	if (pipe(there) || pipe(back))
		exit(1);
	if (!fork()) {
		close(there[1]);
		play(there[0], back[1], 0, 1);
	}
	if (!fork())
		play(back[0], there[1], serves, 0);
	for (int i = 0; i < 2; i++) {
		close(there[i]);
		close(back[i]);
	}
	while (wait(NULL) > 0)
		continue;
}

static void run_pairs(void)
{
	cpu_set_t one;

	if (fork()) {
		wait(NULL);
		return;
	}
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int round = 0; round < ROUNDS; round++)
		run_pair(round);
	_exit(0);
}

static void obey(char order)
{
	switch (order) {
	case 't':
		tick_once(NULL);
		break;
	case 'T':
		in_thread(tick_once);
		break;
	case 'e':
		exec_self(NULL);
		break;
	case 'E':
		in_thread(exec_self);
		break;
	case 'f':
		if (fork())
			wait(NULL);
		break;
	case 'p':
		run_pairs();
		break;
	case 'r':
		ticks += relay(1) != 1010;
		break;
	case 's':
		dprintf(1, "%d %d\n", *(volatile unsigned char *)tick == 0xcc,
			probed_tick_semaphore);
		break;
	case 'q':
		exit(0);
	default:
		break;
	}
}

int main(int argc, char **argv)
{
	char order;

	self = argv[0];
	for (const char *orders = argc > 1 ? argv[1] : ""; *orders; orders++)
		obey(*orders);
	while (argc == 1 && read(0, &order, 1) == 1)
		obey(order);
	return 0;
}
