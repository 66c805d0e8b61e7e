/* Has megabytes of text, and enough calls with frame pointers for spoor to expect them. */
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define FRAMELESS __attribute__((noipa, optimize("omit-frame-pointer")))
#define FOUR_TIMES(code) code code code code

asm(".pushsection .text; .fill 5 << 20, 1, 0; .popsection");

static volatile int after; /* keeps calls from being jumps */

KEPT void leaf(const char *label)
{
	after += access(label, F_OK);
}

KEPT void many_calls(void)
{
	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(leaf("framed");)))
	after++;
}

FRAMELESS void frameless(void)
{
	leaf("direct");
	after++;
}

FRAMELESS void long_frameless(void)
{
	asm volatile(".rept 2000; movabs $1, %%rax; .endr" ::: "rax");
	leaf("indirect");
	asm volatile(".rept 2000; movabs $1, %%rax; .endr" ::: "rax");
}

KEPT void calls_directly(void)
{
	frameless();
	after++;
}

KEPT void calls_indirectly(void (*next)(void))
{
	next();
	after++;
}

int main(void)
{
	many_calls();
	calls_directly();
	calls_indirectly(long_frameless);
	return 0;
}
