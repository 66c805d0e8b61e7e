/* 100 calls each of three of libc's IFUNCs, and of one of its own. Compiled with -fno-builtin. */
#include <string.h>

static int slow(int n)
{
	return n + 1;
}

static int fast(int n)
{
	return n + 2;
}

static volatile int has_speed = 1;

static int (*choose(void))(int)
{
	return has_speed ? fast : slow;
}

int step(int n) __attribute__((ifunc("choose")));

int main(void)
{
	char text[] = "marker", copy[64];
	int sum = 0;

	for (int i = 0; i < 100; i++) {
		sum += (int)strlen(text) + step(i);
		memset(copy, 'x', 61);
		memcpy(copy, text, 7);
		sum += copy[60] != 'x';
	}
	return sum != 600 + 4950 + 200;
}
