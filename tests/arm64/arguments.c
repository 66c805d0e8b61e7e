/* Passes known values in each of the ways that arm64 has, to functions that return in each way. */
#include <stdint.h>
#include <string.h>
#include <sys/sdt.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

struct pair {
	int a;
	long b;
};

struct floats {
	float x, y, z;
};

struct large {
	long words[4];
};

volatile long sink;
int global = 77;
__thread int in_thread = 88;
int table[4] = { 10, 11, 12, 13 };

KEPT long integers(signed char a, unsigned short b, int c, long d, const char *text, int f, int g,
		   int h, short ninth, long tenth)
{
	sink = a + b + c + d + *text + f + g + h + ninth + tenth + global + in_thread;
	return -5;
}

KEPT double reals(int n, float single, double twice, long double quad, struct floats three)
{
	sink = (long)(n + single + twice + (double)quad + three.x + three.y + three.z);
	return twice * 2;
}

KEPT struct pair structs(int first, __int128 wide, struct pair two, struct large big)
{
	sink = first + (long)wide + (long)(wide >> 64) + two.a + two.b + big.words[3];
	return (struct pair){ two.a + 1, two.b + 1 };
}

KEPT struct floats scaled(float by)
{
	return (struct floats){ by, by * 2, by * 3 };
}

KEPT struct large filled(long word)
{
	return (struct large){ { word, word, word, word } };
}

KEPT int with_locals(int seed)
{
	int doubled = seed * 2;

	sink = getppid();
	sink = doubled; /* after the call */
	return doubled;
}

KEPT int callee(int n)
{
	sink = getppid();
	return n + 100;
}

int (*volatile indirect)(int) = callee;

KEPT int tail(int n)
{
	sink = getppid();
	if (n == 1)
		return callee(n);
	return n == 2 ? indirect(n) : n;
}

KEPT int factorial(int n)
{
	volatile int below = n > 1 ? factorial(n - 1) : 1;

	return n * below;
}

/* Each begins with a loop that turns as often as its argument says. */
#define LOOP(name, back)                                                            \
	void name(long);                                                            \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" \
		"subs x0, x0, 1\n" back " " #name "\nret\n.size " #name ", . - " #name)

LOOP(loop_by_flags, "b.gt");
LOOP(loop_by_zero, "cbnz x0,");
LOOP(loop_by_bit, "tbz x0, 63,");

/* clang-format off */
KEPT void fire(int index, double real, const char *text)
{
	STAP_PROBE4(test, plain, index, 42, text, -7L);
	__asm__ volatile(
		"mov x9, %0; mov x10, -1; fmov d3, %d1\n"
		STAP_PROBE_ASM(test, by_hand, -4@[x9] 8f@d3 -1@x10 8@xzr)
		:: "r"(&table[2]), "w"(real) : "x9", "x10", "d3", "memory");
}
/* clang-format on */

int main(void)
{
	static char from[] = "copy me", to[sizeof(from)];
	void *(*volatile copy)(void *, const void *, size_t) = memmove;

	sink = integers(-1, 65535, -3, 1L << 40, "hello", 6, 7, 8, -9, 10);
	sink = (long)reals(1, 1.5F, 2.25, 3.125L, (struct floats){ 4, 5, 6 });
	sink = structs(1, (__int128)2 << 64 | 3, (struct pair){ 4, 5 },
		       (struct large){ { 6, 7, 8, 9 } })
		       .b;
	sink = (long)scaled(0.5F).z + filled(3).words[1] + with_locals(21);
	for (int n = 1; n <= 3; n++)
		sink = tail(n);
	sink = factorial(3);
	loop_by_flags(3);
	loop_by_zero(4);
	loop_by_bit(5);
	fire(-2, 0.75, "text");
	copy(to, from, 7);
	return 0;
}
