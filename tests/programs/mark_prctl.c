/* Marks without a header. The literals lie in pages that nothing has touched. */
#include <sys/prctl.h>

#include "support.h"

int main(void)
{
	static const char far[1 << 20] = { [1 << 19] = 'c', 'o', 'l', 'd' };
	static char text[5000];

	memset(text, 'x', sizeof(text));
	prctl(35, "Hello World!\n", 13);
	prctl(35, far + (1 << 19), 4);
	prctl(35, "only this", 4);
	prctl(35, "array", sizeof("array"));
	prctl(35, text, sizeof(text));
	prctl(35, PR_SET_MM_MAP_SIZE, text, 0, 0);
	prctl(35, 8192, 4);
	return 0;
}
