/* A 32-bit call, made through the vDSO from a signal handler. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void handler(int number)
{
	char byte;

	/* Waits for the tracer to have copied the vDSO. */
	if (write(STDOUT_FILENO, "ready\n", 6) < 0 || read(STDIN_FILENO, &byte, 1) < 0)
		abort();
	_exit(access("handler", F_OK) + number - SIGUSR1 + 1);
}

int main(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	return 1;
}
