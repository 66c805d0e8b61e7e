/* Makes calls from the places where a C library has assembly, or functions that never return. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile int after; /* keeps calls from being jumps */

KEPT void leaf(const char *label)
{
	after += access(label, F_OK);
}

KEPT void *worker(void *unused)
{
	after += nanosleep(&(struct timespec){ 0, 1 }, NULL);
	leaf("thread");
	pthread_exit(NULL);
}

KEPT void handler(int number)
{
	leaf("handler");
	after++;
}

KEPT void at_end(void)
{
	leaf("exit");
	after++;
}

KEPT void gives_up(int count)
{
	if (count)
		abort();
	after++;
}

int main(int count, char **arguments)
{
	pthread_t thread;

	leaf("plain");
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	if (!vfork())
		_exit(0);
	if (!fork())
		gives_up(count);
	while (wait(NULL) > 0)
		printf("%d\n", count);
	atexit(at_end);
	return 0;
}
