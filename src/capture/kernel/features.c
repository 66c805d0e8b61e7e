#include "capture/kernel/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/capture.h"
#include "capture/kernel/libbpf_options.h"
#include "capture/kernel/types.h"
#include "identify.skel.h"

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

bool in_initial_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == INITIAL_PID_NAMESPACE;
}

bool bpf_refused(struct error *error, const char *action)
{
	int code = errno;
	char reason[128];

	libbpf_strerror(code, reason, sizeof(reason));
	if (code == EPERM)
		error_set(
			error,
			"not permitted to %s; run spoor as root (sudo), or with CAP_BPF and CAP_PERFMON",
			action);
	else if (code == ENOMEM || code == EMFILE)
		error_set(error, "cannot %s: %s; raise the limit, or try a smaller --ring-size",
			  action, reason);
	else
		error_set(
			error,
			"cannot %s: %s; spoor needs Linux 6.1 or newer with BPF tracing (SPOOR_DEBUG=1 shows more)",
			action, reason);
	return false;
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
	settings->may_fault = loads_empty_hook(BPF_F_SLEEPABLE);
	if (!settings->may_fault && !loads_empty_hook(0))
		return bpf_refused(error, "load BPF programs");
	return identify_pid_namespace(settings, btf, error);
}

u32 number_online_cpus(u16 index_of_cpu[CPU_LIMIT])
{
	FILE *file = fopen("/sys/devices/system/cpu/online", "re");
	char ranges[4096];
	u32 count = 0;

	if (!file || !fgets(ranges, sizeof(ranges), file))
		snprintf(ranges, sizeof(ranges), "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	if (file)
		fclose(file);
	memset(index_of_cpu, 0xff, CPU_LIMIT * sizeof(*index_of_cpu));
	for (char *next = ranges; *next >= '0' && *next <= '9'; next += *next == ',') {
		unsigned long first = strtoul(next, &next, 10);
		unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_LIMIT; cpu++)
			index_of_cpu[cpu] = count++;
	}
	return count;
}

bool bpf_is_permitted(void)
{
	return loads_empty_hook(0) || (errno != EPERM && errno != EACCES && errno != ENOSYS);
}
