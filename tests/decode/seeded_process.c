/* Generated arguments for the calls on processes, signals and time, failing and faked. */
/* also: -e verbose=none */
/* inject: sched_getattr,clone3,wait4,waitid,select,adjtimex,rt_sigpending,capget:retval=1 */
#include <signal.h>

#include "seeded.h"

static void scheduling(void)
{
	uint32_t size = ONE_OF(0, 4, 48, 49, 56, 57, 4097);
	uint32_t *attributes = seeded_struct(ONE_OF(48, 56, 200));

	attributes[0] = size;
	attributes[1] = seeded_below(9);
	CALL(SYS_sched_setattr, 0, attributes, 0);
	CALL(SYS_sched_getattr, 0, attributes, ONE_OF(4, 48, 52, 56), 0);
	CALL(SYS_sched_setaffinity, 0, seeded_below(10), seeded_pointer(8));
}

static void children(void)
{
	size_t size = ONE_OF(63, 64, 73, 80, 88, 96);
	int status = ONE_OF(0, 0x7f, 9, 0x8b) | seeded_below(32) << 8;

	CALL(SYS_clone3, seeded_pointer(size), size);
	CALL(SYS_wait4, 1, &status, 0, NULL);
	CALL(SYS_waitid, seeded_below(5), 0, NULL, seeded_below(16), seeded_pointer(144));
}

static void others(void)
{
	uint32_t header[2] = { ONE_OF(0x19980330, 0x20080522, 1) };
	long set = ONE_OF(0, 0x100);

	CALL(SYS_capget, header, seeded_pointer(24));
	CALL(SYS_select, 10, &set, NULL, &set, seeded_pointer(16));
	CALL(SYS_adjtimex, seeded_pointer(208));
	CALL(SYS_rt_sigpending, EDGE_NEW(long, 5), seeded_below(10));
}

int main(void)
{
	FAIL_CALLS(EPERM, SYS_sched_setattr, SYS_sched_getattr, SYS_sched_setaffinity, SYS_clone3,
		   SYS_wait4, SYS_waitid, SYS_capget, SYS_select, SYS_adjtimex, SYS_rt_sigpending);
	FOR_ROUNDS(25)
	{
		scheduling();
		children();
		others();
	}
	return 0;
}
