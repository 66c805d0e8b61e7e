/* Results that are decoded, with bits above the lower 32. */
/* inject: sched_getscheduler,membarrier:retval=0x100000001 */
#include "support.h"

int main(void)
{
	CALL(SYS_sched_getscheduler, -1);
	CALL(SYS_membarrier, 0);
	return 0;
}
