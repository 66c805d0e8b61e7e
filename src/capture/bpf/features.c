#include "capture/bpf/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/preemption.h"
#include "capture/bpf/types.h"
#include "identify.skel.h"

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

bool in_initial_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == INITIAL_PID_NAMESPACE;
}

static bool loads_hook(const struct bpf_insn *code, size_t size, u32 flags)
{
	struct bpf_prog_load_opts options = { .sz = OPTIONS_SIZE(bpf_prog_load_opts),
					      .prog_flags = flags };
	int program =
		bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code, size, &options);

	if (program < 0)
		return false;
	close(program);
	return true;
}

static bool loads_empty_hook(u32 flags)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };

	return loads_hook(code, ARRAY_SIZE(code), flags);
}

bool can_load_hook(void)
{
	return loads_empty_hook(0);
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

	return loads_hook(code, ARRAY_SIZE(code), 0);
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
	return loads_empty_hook(BPF_F_SLEEPABLE);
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

	return cast && loads_hook(code, ARRAY_SIZE(code), 0);
}

static bool identify_pid_namespace(struct settings *settings, struct btf_reader *btf,
				   struct error *error)
{
	if (in_initial_pid_namespace())
		return true;

	struct kernel_types types;
	struct bpf_object_open_opts options = { .sz = OPTIONS_SIZE(bpf_object_open_opts),
						.btf_custom_path = kernel_types_open(&types) };
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts) };
	struct identify_bpf *skeleton = identify_bpf__open_opts(&options);
	bool ok =
		!skeleton || kernel_types_fill(&types, btf, bpf_object__btf(skeleton->obj), error);

	if (ok && skeleton && !identify_bpf__load(skeleton) &&
	    !bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.identify), &run)) {
		settings->pid_level = skeleton->bss->level;
		settings->pid_namespace = skeleton->bss->address;
	} else if (ok) {
		ok = bpf_refused(error, "identify the PID namespace with BPF");
	}
	identify_bpf__destroy(skeleton);
	kernel_types_close(&types);
	return ok;
}

bool probe_kernel(struct settings *settings, struct btf_reader *btf, struct error *error)
{
	settings->may_fault = hooks_may_sleep();
	settings->hooks_preemptible = hooks_are_preemptible();
	return identify_pid_namespace(settings, btf, error);
}
