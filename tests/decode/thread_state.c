/* What the kernel keeps for a thread: segments, processor features, rseq and the personality. */
/* differs: ^(syscall_0x150\(.*?\)|uprobe\(\)) = -- strace 7.2 does not know uprobe */
#include <asm/ldt.h>
#include <asm/prctl.h>
#include <signal.h>
#include <sys/wait.h>

#include "support.h"

enum {
	NR_URETPROBE = 335,
	NR_UPROBE = 336,
	NR_RSEQ_SLICE_YIELD = 471
};

/* Outside the kernel's trampolines these calls may kill, and no filter stops them. */
static void call_in_child(long number)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	if (!fork()) {
		prctl(PR_SET_DUMPABLE, 0);
		CALL(number);
		_exit(0);
	}
	wait(NULL);
}

static void use_personalities(void)
{
	const unsigned long values[] = { 0xffffffff, DIRTY(8), 0x40008, 0x55, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		CALL(SYS_personality, values[i]);
	FAKE_CALLS(SYS_personality);
	for (int i = 0; i < 32; i++) {
		CALL(SYS_personality, i);
		CALL(SYS_personality, 1U << i);
	}
	CALL(SYS_personality, 0xfffffffe);
}

static void use_segments(void)
{
	struct user_desc *segment = EDGE_NEW(struct user_desc, -1, 0x1000, 0, 1, 2, .lm = 1);
	void *pointers[] = { segment, EDGE_NEW(struct user_desc, 12, -1, -1, .useable = 1),
			     EDGE_NEW(int, 13), UNREADABLE, NULL };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		CALL(SYS_modify_ldt, DIRTY(5), pointers[i], sizeof(*segment));
		CALL(SYS_modify_ldt, 0, pointers[i], i);
		CALL(SYS_set_thread_area, pointers[i]);
		CALL(SYS_get_thread_area, pointers[i]);
	}
}

static void use_arch_operations(void)
{
	uint64_t *value = EDGE_NEW(uint64_t, 0);

	CALL(SYS_arch_prctl, ARCH_GET_FS, value);
	CALL(SYS_arch_prctl, ARCH_GET_GS, UNREADABLE);
	FAKE_CALLS(SYS_arch_prctl);
	for (int group = 0x1000; group <= 0x5000; group += 0x1000) {
		for (int operation = 0; operation < (group == 0x1000 ? 0x28 : 7); operation++)
			CALL(SYS_arch_prctl, DIRTY(group + operation), value);
	}
	for (int feature = 0; feature < 22; feature++) {
		CALL(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, feature);
		*value = 1 << feature;
		CALL(SYS_arch_prctl, ARCH_GET_XCOMP_SUPP, value);
		--*value;
		CALL(SYS_arch_prctl, ARCH_GET_XCOMP_PERM, value);
	}
}

static void use_rseq(void)
{
	int32_t *area = edge_alloc(64);
	void *sections[] = { NULL, UNREADABLE, memset(edge_alloc(32), 0x35, 32) };

	FAIL_CALLS(EBUSY, SYS_rseq, NR_RSEQ_SLICE_YIELD);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		memset(area, 0x7f * i, 64);
		area[0] = area[1] = -1 - i;
		memcpy(area + 2, &sections[i], sizeof(sections[i]));
		for (int size = 31; size < 35; size++)
			CALL(SYS_rseq, area, DIRTY(size), DIRTY(size - 31), DIRTY(-i));
	}
	CALL(SYS_rseq, area + 1, 32, -1);
	CALL(SYS_rseq, area + 8, 32, 4);
	CALL(SYS_rseq, area + 8, 33);
	CALL(SYS_rseq, NULL, 32);
	CALL(NR_RSEQ_SLICE_YIELD);
}

static void compare_processes(void)
{
	int slot[] = { 0, 1, -1 };

	FAIL_CALLS(EPERM, SYS_kcmp);
	for (int type = 0; type < 9; type++)
		CALL(SYS_kcmp, DIRTY(-1), -2, DIRTY(type), DIRTY(3), EDGE_COPY(slot));
	CALL(SYS_kcmp, getpid(), getpid(), 0, 0, 1);
	CALL(SYS_kcmp, getpid(), getpid(), 7, 0, slot);
	CALL(SYS_kcmp, -1, -1, 7, 0, UNREADABLE);
}

int main(void)
{
	call_in_child(NR_URETPROBE);
	call_in_child(NR_UPROBE);
	use_personalities();
	use_segments();
	FAKE_CALLS(SYS_modify_ldt, SYS_set_thread_area, SYS_get_thread_area);
	use_segments();
	use_arch_operations();
	use_rseq();
	compare_processes();
}
