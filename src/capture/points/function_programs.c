#include "capture/points/function_programs.h"

#include <bpf/bpf.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/scoped.h"
#include "capture/bpf/programs.h"

#define NAME_SIZE 64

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

int function_program_load(const struct hooks *hooks, struct function_target target)
{
	SCOPED_FD int types = *target.module ? open_module_types(target.module) : -1;

	if (*target.module && types < 0)
		return -1;
	return hooks_load_function(hooks, attach_type(target), target.function, MAX(types, 0));
}

int function_program_attach(int program, struct function_target target, u64 cookie)
{
	return program < 0 ? -1 : link_program(program, 0, attach_type(target), cookie);
}

bool function_takes_program(struct function_target target)
{
	SCOPED_FD int types = *target.module ? open_module_types(target.module) : -1;
	struct bpf_prog_load_opts options = { .expected_attach_type = attach_type(target),
					      .attach_btf_id = target.function,
					      .attach_btf_obj_fd = MAX(types, 0) };

	if (*target.module && types < 0)
		return false;

	SCOPED_FD int program = load_program(BPF_PROG_TYPE_TRACING, NULL, empty_program, options);
	SCOPED_FD int link = function_program_attach(program, target, 0);

	return link >= 0;
}
