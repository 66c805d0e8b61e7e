/* The calls of outer, middle and inner all begin at one instruction. */
#define INLINED static inline __attribute__((always_inline))

volatile int sink;

INLINED void inner(void)
{
	sink = 1;
}

INLINED void middle(void)
{
	inner();
	sink = 2;
}

__attribute__((noinline)) void outer(void)
{
	middle();
	sink = 3;
}

int main(void)
{
	outer();
	outer();
	return 0;
}
