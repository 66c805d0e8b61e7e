/*
 * Passes two USDT probes that have semaphores, and prints those, at the start and for each line of
 * input. As a library, it has the same `main` for a program without one.
 */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"), visibility("hidden"))) volatile short

SEMAPHORE guarded_twice_semaphore;
SEMAPHORE guarded_other_semaphore;

__attribute__((constructor, noinline)) static void pass(void)
{
	if (guarded_twice_semaphore) {
		DTRACE_PROBE1(guarded, twice, 1);
		DTRACE_PROBE1(guarded, twice, 2);
	}
	if (guarded_other_semaphore)
		DTRACE_PROBE1(guarded, other, 3);
	printf("%d %d\n", guarded_twice_semaphore, guarded_other_semaphore);
	fflush(stdout);
}

int main(void)
{
	while (getchar() == '\n')
		pass();
	return 0;
}
