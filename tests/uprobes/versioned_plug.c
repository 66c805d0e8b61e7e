/*
 * Three builds of a library, and its program. The second has other code at the same offset, and the
 * third has the function elsewhere.
 */
#include <stdio.h>

long plug(long x);

#if VERSION == 1
long plug(long x)
{
	return x + 1;
}

void first(void)
{
}
#elif VERSION == 2
long plug(long x)
{
	return x + 2;
}
#elif VERSION == 3
static __attribute__((noipa)) long scale(long x)
{
	return x * 0x100000067 & 0xffff;
}

long plug(long x)
{
	return scale(x) & 0xfff;
}
#else
int main(void)
{
	printf("%ld\n", plug(10));
}
#endif
