#include "capture/bpf/hotplug.h"

#include "capture/bpf/layout.h"

void hotplug_configure(struct kernel *kernel)
{
	const struct btf *types = kernel->types.kernel;
	struct settings *settings = &kernel->settings;
	bool wanted = false;

	FOR_EACH_SOURCE (source, kernel->backend.options, bpf, renew_cpu)
		wanted = true;
	if (!wanted)
		return;
	settings->perf_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_PERF_ONLINE");
	settings->last_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_ACTIVE");
	if (settings->perf_hotplug_step)
		kernel_request(kernel, "on_hotplug_step");
}

/* It has a thread of its own, as opening a perf event waits until the CPU is all there. */
static void renew_cpus(void *context)
{
	const struct kernel *kernel = context;

	for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++) {
		volatile struct cpu_state *state = &kernel->cpus[cpu];
		u32 hotplugs = state->hotplugs;
		bool renewed = true;

		if (hotplugs == state->hotplugs_answered)
			continue;
		FOR_EACH_SOURCE (source, kernel->backend.options, bpf, renew_cpu)
			renewed &= source->bpf->renew_cpu(source, cpu);
		if (renewed)
			state->hotplugs_answered = hotplugs;
	}
}

bool hotplug_start(struct kernel *kernel, struct responder **responder, struct error *error)
{
	if (!kernel->settings.perf_hotplug_step)
		return true;
	*responder = responder_start(kernel_map(kernel, "cpu_doorbell"), -1, PRIORITY_RESPONDER,
				     renew_cpus, kernel);
	return *responder || bpf_refused(error, "watch for CPUs that come online");
}
