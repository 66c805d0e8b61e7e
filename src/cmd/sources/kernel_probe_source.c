/* -e kprobe:... */
#include <bpf/btf.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/points/kprobes.h"
#include "cmd/sources/point_sources.h"
#include "probe/kernel_probe.h"

/* Each takes the verifier's time. */
#define FEXIT_LIMIT 8

/* A kretprobe misses returns when many calls are under way at once, and fexit does not. */
static bool takes_program(const struct kernel_request *request, const char *module, u32 function,
			  size_t place_count)
{
	bool at_return = request->spec->is_return;

	return (request->lacks_kprobes || (at_return && place_count <= FEXIT_LIMIT)) &&
	       function_takes_program((struct function_target){ module, function, at_return });
}

static bool allows_fentry(struct running_kernel *kernel)
{
	const struct btf *types = running_kernel_types(kernel, NULL);
	int function = types ? btf__find_by_name_kind(types, "vfs_mknod", BTF_KIND_FUNC) : 0;

	return function > 0 && function_takes_program((struct function_target){ "", function });
}

static void add_probes(const struct point_requests *requests, struct source *source,
		       struct kernel_probes *probes, u32 request)
{
	for (size_t at = 0; at < probes->warnings.size;
	     at += strlen(probes->warnings.bytes + at) + 1)
		fprintf(stderr, "spoor: %s\n", probes->warnings.bytes + at);
	for (const struct kernel_probe *probe = probes->items;
	     probe < probes->items + probes->count; probe++) {
		u32 id = define_kernel_point(requests, probe->point);

		for (size_t i = 0; i < probe->values.plan_count; i++) {
			const struct kernel_site *site = &probe->sites[i];
			const struct point_plan *plan = &probe->values.plans[i];
			struct function_target target = { site->module, site->function,
							  probe->point->flags & POINT_AT_RETURN };

			struct kprobe kprobe = { site->symbol,
						 site->offset,
						 site->address,
						 target,
						 add_planned_site(requests, id, plan),
						 request };

			if (plan->taken_count)
				kprobe.entry_site = add_planned_site(
					requests, id, plan + probe->values.plan_count);
			kprobes_add(source, kprobe);
		}
	}
}

bool add_kernel_probes(const struct point_requests *requests, struct error *error)
{
	struct source *source = kprobes_new(requests->engine);
	struct kernel_request request = {
		running_kernel_new(requests->events->vmlinux),
		.source_folder = requests->events->source_folder,
		.string_limit = requests->events->string_limit,
		.takes_program = takes_program,
		.lacks_kprobes = !kernel_has_kprobes(),
	};
	bool ok =
		!request.lacks_kprobes || allows_fentry(request.kernel) ||
		FAIL(error,
		     geteuid()
			     ? "not permitted to probe the kernel; run spoor as root (sudo)"
			     : "this kernel allows neither kprobes nor fentry, so its functions cannot be probed; tracepoints work ('spoor list tracepoint')");

	add_source(requests->capture, source);
	for (size_t i = 0; ok && i < requests->count; i++) {
		struct spec *spec = spec_parse(requests->all[i].text, error);
		struct kernel_probes probes = { 0 };

		request.spec = spec;
		request.filter = requests->all[i].filter;
		ok = spec && kernel_probes_resolve(&probes, &request, error);
		if (ok)
			add_probes(requests, source, &probes, i);
		kernel_probes_free(&probes);
		if (spec)
			spec_free(spec);
	}
	running_kernel_free(request.kernel);
	return ok;
}
