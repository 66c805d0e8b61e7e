#include "capture/bpf/scheduling.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/types.h"

void enlarge_task_rings(struct settings *settings)
{
	settings->task_ring_size = MAX(settings->task_ring_size, settings->ring_size / 4);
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
