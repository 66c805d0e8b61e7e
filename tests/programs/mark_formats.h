/* Marks with many formats, and prints what the C library makes of each, followed by a NUL. */
#include <float.h>
#include <limits.h>
#include <spoor/trace.h>
#include <stddef.h>
#include <wchar.h>

#include "support.h"

#pragma GCC diagnostic ignored "-Wformat-zero-length"

/* Twice, as the second mark finds its format known. */
#define BOTH(...)                          \
	for (int i = 0; i < 2; i++) {      \
		errno = ENOENT;            \
		trace_printf(__VA_ARGS__); \
		printf(__VA_ARGS__);       \
		putchar(0);                \
	}

static void random_formats(void)
{
	static const char *const flags[] = { "", "-", "+", " ", "#", "0", "-#", "+0" };
	static const char *const sizes[] = { "", "7", ".3", "12.5", ".0", "." };
	static const char *const integers[] = { "d", "hhd", "hu", "x", "o", "i", "hhX" };
	char format[128];

#define ANY(array) (array)[rand() % (sizeof(array) / sizeof(*(array)))]
	for (int round = 0; round < 300; round++) {
		int number = rand() - rand();

		snprintf(format, sizeof(format), "%%%s%s%s|%%%s%ss|%%%s%sll%c|%%%s%s%c", ANY(flags),
			 ANY(sizes), ANY(integers), ANY(flags), ANY(sizes), ANY(flags), ANY(sizes),
			 "duxo"[rand() % 4], ANY(flags), ANY(sizes), "aefgEG"[rand() % 6]);
		BOTH(format, number, "some text", number * 1234567LL, number / 777.0);
	}
}

int main(void)
{
	char *page =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *unterminated = memcpy(page + PAGE - 3, "abc", 3);
	const char *volatile nothing = NULL;
	int written;

	REQUIRE(munmap(page + PAGE, PAGE) == 0);
	BOTH("");
	BOTH("100%% plain");
	BOTH("%d %u %ld %lu %lld %llu", INT_MIN, UINT_MAX, LONG_MIN, ULONG_MAX, LLONG_MIN,
	     ULLONG_MAX);
	BOTH("%zu %zd %td %jd", SIZE_MAX, (ssize_t)-1, (ptrdiff_t)-2, INTMAX_MIN);
	BOTH("%p %p %20p %c%-3c|", (void *)page, NULL, (void *)page, 'a', 'b');
	BOTH("%f %g %Lg %La %e %f", 0.1, DBL_MAX, LDBL_MAX, 1.0L / 3, -0.0, __builtin_inf());
	BOTH("%*d|%*d|%.*d|%*.*f", 6, 1, -6, 2, -1, 3, 9, 2, 4.5);
	BOTH("%.3s %.*s %8.2s %.*s", unterminated, 3, unterminated, unterminated, -1, "whole");
	BOTH("%s %.2s|", nothing, nothing);
	BOTH("%m: %30m %d", 5);
	BOTH("a%nb %d", &written, 6);
	BOTH("%2$s %1$d %2$s", 7, "positional");
	BOTH("%ls %lc %'d", L"wide", (wint_t)L'w', 1000000);
	BOTH("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8,
	     9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
	random_formats();
	return 0;
}
