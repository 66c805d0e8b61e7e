#include "capture/bpf/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"

#define LOG_SIZE (16U << 20)

static const struct bpf_insn return_0[] = { { BPF_ALU64 | BPF_MOV | BPF_K },
					    { BPF_JMP | BPF_EXIT } };
const struct instructions empty_program = { return_0, ARRAY_SIZE(return_0) };

int load_program(enum bpf_prog_type type, const char *name, struct instructions code,
		 struct bpf_prog_load_opts options)
{
	/* libbpf fills the log only after a failure. */
	SCOPED_MEMORY char *log = name && getenv("SPOOR_DEBUG") ? allocate(1, LOG_SIZE) : NULL;

	options.sz = OPTIONS_SIZE(bpf_prog_load_opts);
	options.log_buf = log;
	options.log_size = log ? LOG_SIZE : 0;

	int program = bpf_prog_load(type, name, "Dual MIT/GPL", code.all, code.count, &options);
	int refusal = errno;

	if (program < 0 && log)
		fprintf(stderr, "%s%s did not load\n", log, name);
	errno = refusal;
	return program;
}

s64 run_program(int program, const void *arguments, u32 size)
{
	struct bpf_test_run_opts run = { OPTIONS_SIZE(bpf_test_run_opts), .ctx_in = arguments,
					 .ctx_size_in = size };

	return bpf_prog_test_run_opts(program, &run) ? -1 : (s64)run.retval;
}

int link_program(int program, int target, enum bpf_attach_type type, u64 cookie)
{
	struct bpf_link_create_opts options;

	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	if (type == BPF_PERF_EVENT)
		options.perf_event.bpf_cookie = cookie;
	else
		options.tracing.cookie = cookie;
	return bpf_link_create(program, target, type, &options);
}

u64 program_misses(int program)
{
	struct bpf_prog_info info = { 0 };
	u32 size = sizeof(info);

	return bpf_obj_get_info_by_fd(program, &info, &size) ? 0 : info.recursion_misses;
}
