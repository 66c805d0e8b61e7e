#include "capture/bpf/scheduling.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/layout.h"

void enlarge_task_rings(struct settings *settings)
{
	settings->task_ring_size = MAX(settings->task_ring_size, settings->ring_size / 4);
}

static bool configure_scheduling(struct source *source, struct kernel *kernel, struct error *error)
{
	kernel_request(kernel, "on_schedule");
	kernel_request(kernel, "on_waking");
	enlarge_task_rings(&kernel->settings);
	find_preempt_count(kernel->types.kernel, &kernel->settings);
	return true;
}

static void free_source(struct source *source)
{
	free(source);
}

static const struct bpf_steps bpf_steps = { VARIANT_RECORD, configure_scheduling };

struct source *scheduling_source_new(void)
{
	struct source *source = allocate(1, sizeof(*source));

	*source = (struct source){ &bpf_steps, .free = free_source };
	return source;
}
