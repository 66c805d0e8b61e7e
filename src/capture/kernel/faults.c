/* No tracepoint marks the end of a fault, but the kernel's software counters do. */
#include "capture/kernel/faults.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "abi/schedule.h"
#include "base/memory.h"
#include "capture/kernel/kernel.h"
#include "capture/kernel/perf_links.h"
#include "capture/kernel/scheduling.h"

#define NAMED_FILE_LIMIT 4096

struct fault_source {
	struct source source;
	struct perf_links counters;
};

static bool configure_faults(struct source *source, struct bpf_object *object,
			     const struct btf *types, struct settings *settings,
			     struct error *error)
{
	request_program(object, "on_fault_end");
	/* Only x86 has tracepoints at the start of a fault, so elsewhere faults are not timed. */
	if (!MACHINE_ARM64) {
		request_program(object, "on_user_fault");
		request_program(object, "on_kernel_fault");
	}
	enlarge_task_rings(settings);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "named_files"),
				 NAMED_FILE_LIMIT);
	return true;
}

static bool count_on_all_cpus(struct perf_links *counters, u64 config, int program, u8 flags)
{
	struct perf_event_attr attributes = { PERF_TYPE_SOFTWARE, .config = config,
					      .sample_period = 1 };

	for (int cpu = 0, cpus = libbpf_num_possible_cpus(); cpu < cpus; cpu++) {
		int event = perf_links_open(counters, attributes, -1, cpu);

		if (event < 0 ? errno != ENODEV
			      : !perf_links_attach(counters, event, program, flags))
			return false;
	}
	return true;
}

static bool start_faults(struct source *source, struct kernel *kernel,
			 const struct targets *targets, struct buffer *batch, struct error *error)
{
	struct perf_links *counters = &container_of(source, struct fault_source, source)->counters;
	int program = program_descriptor(kernel->object, "on_fault_end");

	return (count_on_all_cpus(counters, PERF_COUNT_SW_PAGE_FAULTS_MIN, program, 0) &&
		count_on_all_cpus(counters, PERF_COUNT_SW_PAGE_FAULTS_MAJ, program, FAULT_MAJOR)) ||
	       FAIL(error,
		    "cannot watch page faults: perf_event_open: %s; to do without them, name the events, as in -e all,marks,sched",
		    strerror(errno));
}

static void stop_faults(struct source *source)
{
	perf_links_close(&container_of(source, struct fault_source, source)->counters);
}

static void free_faults(struct source *source)
{
	stop_faults(source);
	free(container_of(source, struct fault_source, source));
}

struct source *fault_source_new(void)
{
	struct fault_source *faults = allocate(1, sizeof(*faults));

	faults->source = (struct source){ .variant = VARIANT_RECORD,
					  .configure = configure_faults,
					  .start = start_faults,
					  .stop = stop_faults,
					  .free = free_faults };
	return &faults->source;
}
