/* without_calls steps|faults COUNT: makes that many events, and no system call between them. */
#include "support.h"

__attribute__((noipa)) void step(long number)
{
	__asm__ volatile("" : : "r"(number));
}

static void touch_pages(long count)
{
	void *pages = mmap(NULL, count * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(pages != MAP_FAILED);
	madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		step(((volatile char *)pages)[i * PAGE]);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);

	long count = atol(argv[2]);

	if (!strcmp(argv[1], "faults")) {
		touch_pages(count);
		return 0;
	}
	for (long number = 0; number < count; number++)
		step(number);
	return 0;
}
