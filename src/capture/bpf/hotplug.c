#include "capture/bpf/hotplug.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/responder.h"

struct hotplug {
	struct kernel *kernel;
	const struct capture_options *options;
	struct responder *responder;
};

void hotplug_configure(struct bpf_object *object, const struct btf *types,
		       struct settings *settings, const struct capture_options *options)
{
	bool wanted = false;

	for (size_t i = 0; i < options->source_count; i++)
		wanted |= options->sources[i]->renew_cpu != NULL;
	if (!wanted)
		return;
	settings->perf_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_PERF_ONLINE");
	settings->last_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_ACTIVE");
	if (settings->perf_hotplug_step)
		request_program(object, "on_hotplug_step");
}

/* It has a thread of its own, as opening a perf event waits until the CPU is all there. */
static void renew_cpus(void *context)
{
	const struct hotplug *hotplug = context;
	const struct capture_options *options = hotplug->options;

	for (u32 cpu = 0; cpu < hotplug->kernel->cpu_count; cpu++) {
		volatile struct cpu_state *state = &hotplug->kernel->cpus[cpu];
		u32 hotplugs = state->hotplugs;
		bool renewed = true;

		if (hotplugs == state->hotplugs_answered)
			continue;
		for (size_t i = 0; i < options->source_count; i++) {
			if (options->sources[i]->renew_cpu)
				renewed &= options->sources[i]->renew_cpu(options->sources[i], cpu);
		}
		if (renewed)
			state->hotplugs_answered = hotplugs;
	}
}

bool hotplug_start(struct hotplug **hotplug, struct kernel *kernel,
		   const struct capture_options *options, struct error *error)
{
	if (!kernel->settings.perf_hotplug_step)
		return true;
	*hotplug = allocate(1, sizeof(**hotplug));
	**hotplug = (struct hotplug){ kernel, options };
	(*hotplug)->responder =
		responder_start(bpf_object__find_map_fd_by_name(kernel->object, "cpu_doorbell"), -1,
				PRIORITY_RESPONDER, renew_cpus, *hotplug);
	return (*hotplug)->responder || bpf_refused(error, "watch for CPUs that come online");
}

void hotplug_stop(struct hotplug *hotplug)
{
	if (hotplug)
		responder_stop(hotplug->responder);
	free(hotplug);
}
