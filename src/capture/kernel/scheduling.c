#include "capture/kernel/scheduling.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel/kernel.h"
#include "capture/kernel/layout.h"

#define NAMED_FILE_LIMIT 4096

static void load_program(struct bpf_object *object, const char *name)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, name), true);
}

/* These events can come as fast as calls. */
static void enlarge_task_rings(struct settings *settings)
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
				 const struct btf *types, struct settings *settings,
				 struct error *error)
{
	load_program(object, "on_schedule");
	load_program(object, "on_waking");
	enlarge_task_rings(settings);
	find_preempt_count(types, settings);
	return true;
}

static void free_source(struct source *source)
{
	free(source);
}

struct source *scheduling_source_new(void)
{
	struct source *source = allocate(1, sizeof(*source));

	*source = (struct source){ .extended = true,
				   .configure = configure_scheduling,
				   .free = free_source };
	return source;
}

/* No tracepoint marks the end of a fault, but the kernel's software counters do. */
struct fault_source {
	struct source source;
	int *counters;
	size_t counter_count;
};

static bool configure_faults(struct source *source, struct bpf_object *object,
			     const struct btf *types, struct settings *settings,
			     struct error *error)
{
	load_program(object, "on_minor_fault");
	load_program(object, "on_major_fault");
	/* Only x86 has tracepoints at the start of a fault, so elsewhere faults are not timed. */
	if (!MACHINE_ARM64) {
		load_program(object, "on_user_fault");
		load_program(object, "on_kernel_fault");
	}
	enlarge_task_rings(settings);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "named_files"),
				 NAMED_FILE_LIMIT);
	return true;
}

static bool count_on_all_cpus(struct fault_source *faults, u64 config,
			      const struct bpf_program *program)
{
	struct perf_event_attr attributes = { PERF_TYPE_SOFTWARE, sizeof(attributes), config,
					      .sample_period = 1, .disabled = true };

	for (int cpu = 0, cpus = libbpf_num_possible_cpus(); cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return false;
		APPEND(faults->counters, faults->counter_count, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) ||
		    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
			return false;
	}
	return true;
}

static bool start_faults(struct source *source, struct kernel *kernel,
			 const struct targets *targets, struct buffer *batch, struct error *error)
{
	struct fault_source *faults = container_of(source, struct fault_source, source);

	return (count_on_all_cpus(
			faults, PERF_COUNT_SW_PAGE_FAULTS_MIN,
			bpf_object__find_program_by_name(kernel->object, "on_minor_fault")) &&
		count_on_all_cpus(
			faults, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
			bpf_object__find_program_by_name(kernel->object, "on_major_fault"))) ||
	       FAIL(error,
		    "cannot watch page faults: perf_event_open: %s; to do without them, name the events, as in -e all,marks,sched",
		    strerror(errno));
}

static void stop_faults(struct source *source)
{
	struct fault_source *faults = container_of(source, struct fault_source, source);

	while (faults->counter_count)
		close(faults->counters[--faults->counter_count]);
}

static void free_faults(struct source *source)
{
	struct fault_source *faults = container_of(source, struct fault_source, source);

	stop_faults(source);
	free(faults->counters);
	free(faults);
}

struct source *fault_source_new(void)
{
	struct fault_source *faults = allocate(1, sizeof(*faults));

	faults->source = (struct source){ .extended = true,
					  .configure = configure_faults,
					  .start = start_faults,
					  .stop = stop_faults,
					  .free = free_faults };
	return &faults->source;
}
