/* Every request of ptrace, none of which reaches the kernel. */
#include <linux/audit.h>
#include <linux/ptrace.h>
#include <sys/uio.h>

#include "patterns.h"

#define NOBODY 0x7fffffff
#define SET_CALL_INFO 0x4212

static void use_request(unsigned long request)
{
	CALL(SYS_ptrace, request, DIRTY(NOBODY), 0, 0);
	CALL(SYS_ptrace, request, NOBODY, 8, 9);
	CALL(SYS_ptrace, request, NOBODY, -1L, -1L);
	CALL(SYS_ptrace, request, NOBODY, 16, patterned(512, PATTERN_ZEROS));
	CALL(SYS_ptrace, request, NOBODY, 8, patterned(8, PATTERN_OFFSETS));
}

static void use_requests(void)
{
	for (int request = 0; request < 36; request++)
		use_request(request);
	for (int request = 0x4200; request < 0x4214; request++)
		use_request(request);
	use_request(DIRTY(PTRACE_CONT));
	CALL(SYS_ptrace, PTRACE_PEEKSIGINFO, NOBODY, patterned(16, PATTERN_ONES));
}

static void use_register_sets(void)
{
	const size_t sizes[] = { 0, 4, 8, 40, 216, 217, 224, 424, 512, 520 };
	struct iovec *vector = edge_alloc(sizeof(*vector));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		*vector = (struct iovec){ patterned(sizes[i], PATTERN_OFFSETS), sizes[i] };
		for (int set = 1; set < 4; set++) {
			CALL(SYS_ptrace, PTRACE_GETREGSET, NOBODY, DIRTY(set), vector);
			CALL(SYS_ptrace, PTRACE_SETREGSET, NOBODY, set, vector);
		}
	}
	vector->iov_base = UNREADABLE;
	CALL(SYS_ptrace, PTRACE_SETREGSET, NOBODY, 1, vector);
}

static void use_names(void)
{
	for (int offset = 0; offset < 920; offset += 4)
		CALL(SYS_ptrace, PTRACE_POKEUSR, NOBODY, offset, offset);
	for (int group = 0; group <= 0xa00; group += 0x100) {
		for (int set = group; set < group + 22; set++)
			CALL(SYS_ptrace, PTRACE_SETREGSET, NOBODY, set, NULL);
	}
}

static void use_call_info(void)
{
	const uint32_t architectures[] = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386, AUDIT_ARCH_ARM, 3 };
	const int64_t numbers[] = { 1, -2, 0x40000001, 0x40000208, 1000, -20000 };
	const int sizes[] = { 1, 2, 3, 4, 7, 8, 16, 24, 31, 32, 33, 40, 79, 80, 84, 100 };
	struct ptrace_syscall_info *info = patterned(sizeof(*info), PATTERN_OFFSETS);

	for (info->op = 0; info->op < 5; info->op++) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			CALL(SYS_ptrace, SET_CALL_INFO, NOBODY, sizes[i], info);
		for (size_t i = 0; i < ARRAY_SIZE(architectures) * ARRAY_SIZE(numbers); i++) {
			info->arch = architectures[i % ARRAY_SIZE(architectures)];
			info->entry.nr = numbers[i % ARRAY_SIZE(numbers)];
			info->exit.is_error = i % 3;
			CALL(SYS_ptrace, SET_CALL_INFO, NOBODY, sizeof(*info), info);
		}
	}
}

int main(void)
{
	FAKE_CALLS(SYS_ptrace);
	use_requests();
	use_register_sets();
	FAIL_CALLS(ESRCH, SYS_ptrace);
	use_requests();
	use_register_sets();
	use_names();
	use_call_info();
}
