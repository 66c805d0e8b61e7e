#include "capture/bpf/stack_hints.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture/bpf/kernel.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/perf_links.h"

void stack_hints_configure(struct bpf_object *object)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "frame_hints"), HINT_COUNT);
	request_program(object, "keep_hint");
}

int stack_hints_program(const struct kernel *kernel)
{
	return kernel->object ? program_descriptor(kernel->object, "keep_hint") : -1;
}

void stack_hints_give(int program, const struct hint_key *key, const struct frame_hint *hint)
{
	struct given_hint given = { *key, *hint };
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts),
					 .ctx_in = &given,
					 .ctx_size_in = sizeof(given) };

	if (program >= 0)
		bpf_prog_test_run_opts(program, &run);
}
