/* Tells spoor of a CPU that goes or comes, as its perf events go with it. */
#pragma once

#include "bpf/shared.h"

DOORBELL(cpu_doorbell);

SEC("?tp_btf/cpuhp_exit")
int on_hotplug_step(u64 *context)
{
	struct cpu_state *cpu = cpu_state_of(context[0]);
	u32 step = context[2];

	if (cpu && step == SETTING(perf_hotplug_step))
		__sync_fetch_and_add(&cpu->hotplugs, 1);
	/* No thread can be bound to it before. */
	if (step == SETTING(last_hotplug_step))
		ring_bell(&cpu_doorbell);
	return 0;
}
