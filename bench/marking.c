/*
 * Prints the nanoseconds that one mark takes. WITH_LTTNG makes it use LTTng-UST's tracef instead.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef WITH_LTTNG
#include <lttng/tracef.h>
#define MARK tracef
#else
#include <spoor/trace.h>
#define MARK trace_printf
#endif

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	const char *volatile peer = "client.example";
	int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
	double start = now();

	for (int i = 0; i < count; i++)
		MARK("request %d from %s", i, peer);
	printf("%f\n", (now() - start) / count);
	return 0;
}
