/* After a line of input, if there is any, spins for 0.1 s of CPU time in each of two threads. */
#include <time.h>

#include "support.h"

static void *spin(void *unused)
{
	struct timespec used = { 0 };

	while (!used.tv_sec && used.tv_nsec < 100000000) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return unused;
}

int main(void)
{
	getchar();

	pthread_t other = start_thread(spin, NULL);

	spin(NULL);
	pthread_join(other, NULL);
	return 0;
}
