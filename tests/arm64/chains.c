/* Calls getppid() at the end of known chains of calls. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

volatile long sink;

KEPT long inner(void)
{
	sink = getppid();
	return sink;
}

KEPT void middle(int size)
{
	volatile char *room = alloca(size);

	*room = (char)inner();
}

KEPT void outer(void)
{
	volatile char buffer[20000];

	middle(100 + (int)(sink & 1));
	buffer[sink & 1] = 0;
}

KEPT void *in_thread(void *unused)
{
	outer();
	return unused;
}

KEPT void handler(int number)
{
	outer();
	sink++;
}

KEPT void interrupted(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	kill(getpid(), SIGUSR1);
	sink++;
}

int main(void)
{
	static char other_stack[1 << 16];
	pthread_t thread;

	outer();
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	interrupted(0);
	sigaltstack(&(stack_t){ other_stack, 0, sizeof(other_stack) }, NULL);
	interrupted(SA_ONSTACK);
	return 0;
}
