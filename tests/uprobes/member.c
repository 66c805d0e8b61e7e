/* A library for member_loader.c. NAME and FACTOR tell its builds apart. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

__attribute__((section(".probes"), visibility("hidden"))) volatile short member_scaled_semaphore;

__attribute__((noipa)) static int scale(int number)
{
	return number * FACTOR;
}

/* Its tail call returns to code that no probe names. */
__attribute__((noipa)) static int pass_on(int (*call_back)(int), int number)
{
	return call_back(number);
}

__attribute__((noipa)) static int NAME(int (*call_back)(int), int number)
{
	int scaled = scale(number);

	if (member_scaled_semaphore)
		DTRACE_PROBE1(member, scaled, scaled);
	return pass_on(call_back, scaled) + 1;
}

int enter(int (*call_back)(int), int number)
{
	return NAME(call_back, number) - 1;
}
