/* Formats and arguments from a hostile program stay within their bounds, and write nothing else. */
#include "event/mark_format.h"

#include <string.h>
#include <sys/mman.h>

#include "check.h"

#define PAGE 4096

/* Returns the end of memory that an unmapped page follows. */
static char *edge(void)
{
	char *pages = mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && !mprotect(pages + PAGE, PAGE, PROT_NONE));
	return pages + PAGE;
}

static struct packed random_format(char *end)
{
	static const char *const parts[] = { "%", "%", "%", "s", "d", "n", "L",		 "f",
					     "a", "l", "h", "*", ".", "$", "-",		 "0",
					     "#", "m", "c", "p", "x", "9", "2147483647", "" };
	char *start = end;

	for (uint64_t count = random_below(12); count > 0; count--) {
		const char *part = parts[random_below(sizeof(parts) / sizeof(*parts))];

		/* The empty one stands for a NUL. */
		for (size_t i = strlen(part) ?: 1; i > 0; i--)
			*--start = part[i - 1];
	}
	return (struct packed){ start, end };
}

static struct packed random_arguments(char *end)
{
	char *start = end - random_below(40);

	for (char *next = start; next < end; next++)
		*next = (char)(random_below(2) ? random_bits() : random_below(3));
	return (struct packed){ start, end };
}

int main(void)
{
	char *format = edge(), *arguments = edge(), *text = edge();
	int completed = 0;

	for (int round = 0; round < 20000; round++) {
		char *start = text - 1 - random_below(64);
		struct bounded_text out = { start, text - 1 };

		completed +=
			format_packed(&out, random_format(format), random_arguments(arguments));
		CHECK(out.next >= start && out.next <= out.end);
	}
	CHECK(completed > 1000);
	return 0;
}
