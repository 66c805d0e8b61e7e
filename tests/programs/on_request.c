/*
 * For each CPU's number on its input, it moves there, touches PAGES new pages, makes a numbered
 * call and calls with_double(), and prints where the pages are.
 */
#include "support.h"

#define PAGES 100

__attribute__((noipa)) double with_double(double x)
{
	return x + 1;
}

int main(void)
{
	char line[32];

	announce("ready");
	while (fgets(line, sizeof(line), stdin)) {
		int cpu = atoi(line);
		cpu_set_t one;
		char *pages = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		REQUIRE(!sched_setaffinity(0, sizeof(one), &one));
		madvise(pages, PAGES * PAGE, MADV_NOHUGEPAGE);
		for (int i = 0; i < PAGES; i++)
			((volatile char *)pages)[i * PAGE] = 1;
		numbered_call(cpu);
		with_double(cpu + 0.5);
		printf("%p\n", pages);
		fflush(stdout);
	}
	return 0;
}
