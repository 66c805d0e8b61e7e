/* Processes: ids of 16 and 32 bits, limits, usage, children, and the state of a thread. */
/*
 * differs except with -X raw: ^ptrace\(PTRACE_POKEUSER, 1, (8\*R14|4\*EDX),
 * -- strace names the registers of x86-64
 */
#include <asm/ldt.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support_i386.h"

enum {
	RUSAGE_SIZE = 72
};

static void use_ids(void)
{
	static const int getters[] = {
		SYS_getuid,   SYS_getgid,   SYS_geteuid,   SYS_getegid,
		SYS_getuid32, SYS_getgid32, SYS_geteuid32, SYS_getegid32,
	};
	static const int setters[] = {
		SYS_setuid,	SYS_setgid,	SYS_setfsuid,	 SYS_setfsgid,
		SYS_setreuid,	SYS_setregid,	SYS_setresuid,	 SYS_setresgid,
		SYS_setuid32,	SYS_setgid32,	SYS_setfsuid32,	 SYS_setfsgid32,
		SYS_setreuid32, SYS_setregid32, SYS_setresuid32, SYS_setresgid32,
	};
	void *narrow = edge_pattern(2), *wide = edge_pattern(4);

	for (size_t i = 0; i < ARRAY_SIZE(getters); i++)
		CALL(getters[i]);
	for (size_t i = 0; i < ARRAY_SIZE(setters); i++) {
		FAKED(setters[i], BOGUS, 0xffff, -1);
		FAKED(setters[i], -1, BOGUS, 0xffff);
	}
	FAKED(SYS_getresuid, narrow, narrow, narrow);
	FAKED(SYS_getresgid, narrow, narrow, narrow);
	FAKED(SYS_getresuid32, wide, wide, narrow);
	FAKED(SYS_getresgid32, wide, wide, narrow);
	CALL(SYS_getgroups, 64, edge_alloc(128));
	CALL(SYS_getgroups32, 64, edge_alloc(256));
	FAKED(SYS_setgroups, 3, wide);
	FAKED(SYS_setgroups32, 2, wide);
}

static void use_resources(void)
{
	FAKED(SYS_getrlimit, RLIMIT_STACK, LONGS(8192 * 1024, 0x7fffffff));
	FAKED(SYS_ugetrlimit, RLIMIT_STACK, LONGS(BOGUS, -1));
	FAKED(SYS_setrlimit, RLIMIT_CORE, LONGS(1024, -1));
	FAKED(SYS_prlimit64, 0, RLIMIT_AS, LONGS(-1, 0, -1, -1), LONGS(0, 1, WIDE_LOW, WIDE_HIGH));
	FAKED(SYS_getrusage, RUSAGE_SELF, edge_pattern(RUSAGE_SIZE));
	FAKED(SYS_times, LONGS(1, 200, 0, INT32_MAX));
	FAKED(SYS_nice, -5);
	CALL(SYS_sched_getaffinity, 0, 128, edge_alloc(128));
	FAKED(SYS_sched_setaffinity, 0, 4, LONGS(0x80000001));
}

static long start_child(void)
{
	long child =
		CALL(SYS_clone, CLONE_CHILD_SETTID | CLONE_PARENT_SETTID, 0, LONGS(0), 0, LONGS(0));

	if (!child)
		_exit(3);
	return child;
}

static void have_children(void)
{
	void *arguments = LONGS(WORD("one"), WORD("two"), 0);

	CALL(SYS_waitpid, start_child(), LONGS(0), __WALL);
	CALL(SYS_wait4, start_child(), LONGS(0), __WALL, edge_alloc(RUSAGE_SIZE));
	CALL(SYS_waitid, P_PID, start_child(), edge_alloc(sizeof(siginfo_t)), WEXITED | __WALL,
	     edge_alloc(RUSAGE_SIZE));
	CALL(SYS_execve, "/none", arguments, arguments);
	CALL(SYS_execveat, AT_FDCWD, "/none", LONGS(WORD("one"), BOGUS), arguments, 0);
}

static void control_threads(void)
{
	void *segment = EDGE_NEW(struct user_desc, .entry_number = 12, .base_addr = BOGUS,
				 .limit = 0xfffff, .seg_32bit = 1, .useable = 1);

	FAKED(SYS_set_thread_area, segment);
	FAKED(SYS_get_thread_area, segment);
	FAKED(SYS_modify_ldt, 1, segment, sizeof(struct user_desc));
	FAKED(SYS_clone, CLONE_VM | CLONE_SETTLS | CLONE_CHILD_CLEARTID, BOGUS, 0, segment,
	      0xdeadbeef);
	FAKED(SYS_clone3, LONGS(CLONE_SETTLS, [14] = (uintptr_t)segment, 0), CLONE_ARGS_SIZE_VER0);
	FAIL_CALLS(EPERM, SYS_clone);
	CALL(SYS_clone, CLONE_SETTLS, 0, 0, segment);
	FAKED(SYS_get_robust_list, 0, LONGS(BOGUS), LONGS(12));
	FAKED(SYS_ptrace, PTRACE_PEEKDATA, 1, BOGUS, LONGS(0xdeadbeef));
	FAKED(SYS_ptrace, PTRACE_POKEUSER, 1, 8, BOGUS);
	FAKED(SYS_ptrace, PTRACE_GETEVENTMSG, 1, 0, LONGS(BOGUS));
	CALL(SYS_prctl, PR_GET_TID_ADDRESS, edge_alloc(8));
}

int main(void)
{
	use_ids();
	use_resources();
	have_children();
	control_threads();
	return 0;
}
