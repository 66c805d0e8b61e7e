/* A shared library with data of its own, and, with -DPROGRAM, a program that copies some of it. */
#include "kinds.h"

extern int copied;
int touch(int step);

#ifdef PROGRAM
int main(void)
{
	copied = 5;
	touch(1);
	return touch(1) < 0;
}
#else
int copied = 1;
static __thread int before = 3;
static __thread int per_thread = 70;

KEPT int touch(int step)
{
	int result;

	per_thread += step + before++; /* result is not set */
	result = per_thread + copied;
	return result;
}
#endif
