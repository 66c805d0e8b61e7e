/* A probe for each form of operand that compilers write, each behind a semaphore. */
#define _SDT_HAS_SEMAPHORES 1

#include <sys/sdt.h>

#define SEMAPHORE(name) \
	volatile unsigned short forms_##name##_semaphore __attribute__((section(".probes")))
#define FIRE(name, ...)                                        \
	do {                                                   \
		if (forms_##name##_semaphore)                  \
			STAP_PROBEV(forms, name, __VA_ARGS__); \
	} while (0)

SEMAPHORE(constant);
SEMAPHORE(global);
SEMAPHORE(thread);
SEMAPHORE(indexed);
SEMAPHORE(narrow);
SEMAPHORE(real);
SEMAPHORE(text);
SEMAPHORE(many);
SEMAPHORE(differing);

int counter = 1234;
__thread int own = 77;
struct {
	int a, b;
} pair = { 11, 22 };
long table[4] = { 10, 20, 30, 40 };

/* Nothing touches the page of this text before the probe does. */
static const char distant[3 << 16]
	__attribute__((aligned(1 << 16))) = { [1 << 16] = 'c', 'o', 'l', 'd' };

void fire(long *row, long i, signed char s, unsigned char u, double d, float f)
{
	FIRE(constant, 42, -7);
	FIRE(global, counter, pair.b, table[i]);
	FIRE(thread, own);
	FIRE(indexed, row[i], row[i + 1]);
	FIRE(narrow, s, u, (short)(s * 1000));
	FIRE(real, d, f);
	FIRE(text, distant + (1 << 16), (char *)0, &pair);
	FIRE(many, i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7, i + 8, i + 9, i + 10,
	     i + 11);
	FIRE(differing, s, d);
	FIRE(differing, -(unsigned long)i, d, u);
	FIRE(differing, f, s);
}

int main(void)
{
	__typeof__(fire) *volatile opaque = fire;

	opaque(table, 2, -5, 200, 2.5, -0.75F);
	return 0;
}
