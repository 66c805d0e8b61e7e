#include "capture/kernel/scheduling.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/kernel/layout.h"
#include "capture/kernel/perf_links.h"
#include "capture/kernel/types.h"

void enlarge_task_rings(struct settings *settings)
{
	settings->task_ring_size = MAX(settings->task_ring_size, settings->ring_size / 4);
}

/* Only a CPU's preempt_count tells whether it is in an interrupt. */
static void find_preempt_count(const struct btf *types, struct settings *settings)
{
	/* Kernels that count nested disabling of interrupts keep that where these bits were. */
	settings->interrupt_bits = cpu_variable_offset(types, "local_interrupt_disable_state", NULL)
					   ? 0x7f000000
					   : 0x00ff0000;
	settings->preempt_count_offset =
		cpu_variable_offset(types, "__preempt_count", NULL)
			?: cpu_variable_offset(types, "pcpu_hot", "preempt_count");
}

static bool configure_scheduling(struct source *source, struct bpf_object *object,
				 const struct kernel_types *types, struct settings *settings,
				 struct error *error)
{
	request_program(object, "on_schedule");
	request_program(object, "on_waking");
	enlarge_task_rings(settings);
	find_preempt_count(types->kernel, settings);
	return true;
}

static void free_source(struct source *source)
{
	free(source);
}

struct source *scheduling_source_new(void)
{
	struct source *source = allocate(1, sizeof(*source));

	*source = (struct source){ .variant = VARIANT_RECORD,
				   .configure = configure_scheduling,
				   .free = free_source };
	return source;
}
