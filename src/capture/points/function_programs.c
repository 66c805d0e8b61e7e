#include "capture/points/function_programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/libbpf_options.h"

#define SECTION "function"
#define NAME_SIZE 64

struct function_programs {
	int handler;
	struct bpf_insn *code;
	size_t size;
	struct bpf_prog_load_opts options;
	const struct kernel_types *types; /* while the object is loaded */
};

static const struct bpf_insn empty_program[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						 { .code = BPF_JMP | BPF_EXIT } };

static int open_module_types(const char *module)
{
	for (u32 id = 0; !bpf_btf_get_next_id(id, &id);) {
		char name[NAME_SIZE] = "";
		struct bpf_btf_info info = { .name = (u64)name, .name_len = sizeof(name) };
		u32 size = sizeof(info);
		int types = bpf_btf_get_fd_by_id(id);

		if (types < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(types, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return types;
		close(types);
	}
	return -1;
}

static enum bpf_attach_type attach_type(struct function_target target)
{
	return target.at_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY;
}

static int load(const struct bpf_insn *code, size_t size, struct bpf_prog_load_opts *options,
		struct function_target target)
{
	int types = *target.module ? open_module_types(target.module) : 0;

	if (types < 0)
		return -1;
	options->expected_attach_type = attach_type(target);
	options->attach_btf_id = target.function;
	options->attach_btf_obj_fd = types;

	int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, FUNCTION_PROGRAM, "Dual MIT/GPL", code,
				    size, options);

	if (types)
		close(types);
	return program;
}

int function_programs_load(struct function_programs *programs, struct function_target target)
{
	return load(programs->code, programs->size, &programs->options, target);
}

int function_program_attach(int program, struct function_target target, u64 cookie)
{
	struct bpf_link_create_opts options;

	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	options.tracing.cookie = cookie;
	return program < 0 ? -1 : bpf_link_create(program, 0, attach_type(target), &options);
}

bool function_takes_program(struct function_target target)
{
	struct bpf_prog_load_opts options = { .sz = OPTIONS_SIZE(bpf_prog_load_opts) };
	int program = load(empty_program, ARRAY_SIZE(empty_program), &options, target);
	int link = function_program_attach(program, target, 0);

	if (link >= 0)
		close(link);
	if (program >= 0)
		close(program);
	return link >= 0;
}

static int take_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			long cookie)
{
	struct function_programs *programs = (struct function_programs *)cookie;

	programs->size = bpf_program__insn_cnt(program);
	programs->code = allocate(programs->size, sizeof(*programs->code));
	memcpy(programs->code, bpf_program__insns(program),
	       programs->size * sizeof(*programs->code));
	kernel_types_bind(programs->types, programs->code, programs->size, false);
	memcpy(&programs->options, options, offsetof(struct bpf_prog_load_opts, log_level));
	programs->options.sz = OPTIONS_SIZE(bpf_prog_load_opts);
	options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, (struct bpf_insn *)empty_program,
				      ARRAY_SIZE(empty_program));
}

struct function_programs *function_programs_new(void)
{
	struct function_programs *programs = allocate(1, sizeof(*programs));
	struct libbpf_prog_handler_opts options = { .sz = OPTIONS_SIZE(libbpf_prog_handler_opts),
						    .cookie = (long)programs,
						    .prog_prepare_load_fn = take_program };

	programs->handler =
		libbpf_register_prog_handler(SECTION, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	return programs;
}

void function_programs_bind(struct function_programs *programs, const struct kernel_types *types)
{
	programs->types = types;
}

void function_programs_free(struct function_programs *programs)
{
	libbpf_unregister_prog_handler(programs->handler);
	free(programs->code);
	free(programs);
}
