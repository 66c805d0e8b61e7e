#include "capture/bpf/features.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/programs.h"
#include "identify.skel.h"

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

bool in_initial_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == INITIAL_PID_NAMESPACE;
}

static bool loads_hook(struct instructions code, u32 flags)
{
	SCOPED_FD int program = load_program(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, code,
					     (struct bpf_prog_load_opts){ .prog_flags = flags });

	return program >= 0;
}

bool can_load_hook(void)
{
	return loads_hook(empty_program, 0);
}

bool can_read_kernel(void)
{
	const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_1, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = 8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};

	return loads_hook((struct instructions){ code, ARRAY_SIZE(code) }, 0);
}

bool kernel_is_at_least(int major, int minor)
{
	struct utsname machine;
	char *rest;

	uname(&machine);

	long first = strtol(machine.release, &rest, 10);

	return first != major ? first > major : strtol(rest + 1, NULL, 10) >= minor;
}

bool hooks_may_sleep(void)
{
	return loads_hook(empty_program, BPF_F_SLEEPABLE);
}

bool allows_direct_reads(u32 cast)
{
	const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2 },
		{ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL, .imm = (int)cast },
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_0, .off = 8 },
		{ BPF_JMP | BPF_EXIT },
	};

	return cast && loads_hook((struct instructions){ code, ARRAY_SIZE(code) }, 0);
}
