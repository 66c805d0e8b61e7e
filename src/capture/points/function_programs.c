#include "capture/points/function_programs.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include "capture/bpf/programs.h"

#define NAME_SIZE 64

/* Returns 0 for the kernel itself. */
static int open_module_types(const char *module)
{
	if (!*module)
		return 0;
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

int function_program_load(const struct hooks *hooks, struct function_target target)
{
	int types = open_module_types(target.module);
	int program =
		types < 0 ? -1
			  : hooks_load_function(hooks, attach_type(target), target.function, types);

	if (types > 0)
		close(types);
	return program;
}

int function_program_attach(int program, struct function_target target, u64 cookie)
{
	return program < 0 ? -1 : link_program(program, 0, attach_type(target), cookie);
}

bool function_takes_program(struct function_target target)
{
	int types = open_module_types(target.module);
	struct bpf_prog_load_opts options = { .expected_attach_type = attach_type(target),
					      .attach_btf_id = target.function,
					      .attach_btf_obj_fd = types };
	int program =
		types < 0 ? -1 : load_program(BPF_PROG_TYPE_TRACING, NULL, empty_program, options);
	int link = function_program_attach(program, target, 0);

	if (link >= 0)
		close(link);
	if (program >= 0)
		close(program);
	if (types > 0)
		close(types);
	return link >= 0;
}
