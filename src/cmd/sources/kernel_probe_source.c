/* -e kprobe:... */
#include <bpf/btf.h>
#include <unistd.h>

#include "capture/bpf/features.h"
#include "capture/points/kprobes.h"
#include "cmd/messages.h"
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

static void warn(const struct point_requests *requests, const char *text)
{
	print_message("%s", text);
	point_engine_warn(requests->engine, text);
}

/* Those that need no BPF program of their own. */
struct kprobe_use {
	bool any;
	bool at_return;
};

/* A hit is skipped only in an interrupt, and those matter to a trace of the whole machine. */
static void warn_of_uncounted_misses(const struct point_requests *requests, struct kprobe_use use)
{
	if (kernel_is_at_least(6, 7))
		return;
	if (use.at_return)
		warn(requests,
		     "returns may be missing: a kretprobe misses them while many calls of its function are under way, and Linux before 6.7 does not count that");
	if (use.any && requests->capture->scope == SCOPE_ALL)
		warn(requests,
		     "hits in interrupts may be missing: the kernel skips a kprobe while another's program runs on its CPU, and Linux before 6.7 does not count that");
}

static void add_probes(const struct point_requests *requests, struct source *source,
		       struct kernel_probes *probes, u32 request, struct kprobe_use *use)
{
	for (size_t at = 0; at < probes->warnings.size;
	     at += strlen(probes->warnings.bytes + at) + 1)
		warn(requests, probes->warnings.bytes + at);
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
						 request,
						 .order = site->order };

			if (plan->taken_count)
				kprobe.entry_site = add_planned_site(
					requests, id, plan + probe->values.plan_count);
			use->any |= !site->function;
			use->at_return |= !site->function && target.at_return;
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
	struct kprobe_use use = { 0 };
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
			add_probes(requests, source, &probes, i, &use);
		kernel_probes_free(&probes);
		if (spec)
			spec_free(spec);
	}
	if (ok)
		warn_of_uncounted_misses(requests, use);
	running_kernel_free(request.kernel);
	return ok;
}
