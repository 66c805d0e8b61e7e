/* No tracepoint marks the end of a fault, but the kernel's software counters do. */
#include "capture/bpf/faults.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "abi/schedule.h"
#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/scheduling.h"

#define NAMED_FILE_LIMIT 4096
#define READING_LIMIT 8
#define READING_PAUSE_US 200

struct fault_source {
	struct source source;
	struct kernel *kernel;
	int program;
	struct cpu_counters *cpus;
	u64 skipped_earlier; /* by counters that are closed */
};

struct cpu_counters {
	struct perf_links links;
	u64 first_end; /* its cpu_state's count when they were opened */
};

static struct fault_source *faults_of(struct source *source)
{
	return container_of(source, struct fault_source, source);
}

static bool configure_faults(struct source *source, struct kernel *kernel, struct error *error)
{
	kernel_request(kernel, "on_fault_end");
	/* Only x86 has tracepoints at the start of a fault, so elsewhere faults are not timed. */
	if (!MACHINE_ARM64) {
		kernel_request(kernel, "on_user_fault");
		kernel_request(kernel, "on_kernel_fault");
	}
	enlarge_task_rings(&kernel->settings);
	kernel->settings.watches_faults = true;
	kernel_size_map(kernel, "fault_starts", STORED_THREAD_LIMIT);
	kernel_size_map(kernel, "named_files", NAMED_FILE_LIMIT);
	return true;
}

/*
 * The kernel counts every fault, but skips the program in silence while a thread is preempted in a
 * system call on any BPF map.
 */
static u64 skipped_on(const struct fault_source *faults, u32 cpu)
{
	const struct perf_links *links = &faults->cpus[cpu].links;
	u64 counted = 0, count;

	for (size_t i = 0; i < links->event_count; i++)
		counted += read(links->events[i], &count, sizeof(count)) > 0 ? count : 0;

	u64 taken = __atomic_load_n(&faults->kernel->cpus[cpu].fault_ends, __ATOMIC_ACQUIRE) -
		    faults->cpus[cpu].first_end;

	return counted > taken ? counted - taken : 0;
}

static void close_counters(struct fault_source *faults, u32 cpu)
{
	u64 skipped = UINT64_MAX;

	/* A reading can interrupt a fault between its count and its program. */
	for (int i = 0; i < READING_LIMIT && skipped; i++) {
		u64 reading = skipped_on(faults, cpu);

		skipped = MIN(skipped, reading);
		if (skipped)
			usleep(READING_PAUSE_US);
	}
	faults->skipped_earlier += skipped;
	perf_links_close(&faults->cpus[cpu].links);
}

static bool open_counter(struct fault_source *faults, u32 cpu, u64 config, u8 flags)
{
	struct perf_links *links = &faults->cpus[cpu].links;
	struct perf_event_attr attributes = { PERF_TYPE_SOFTWARE, .config = config,
					      .sample_period = 1, .disabled = true };
	int event = perf_links_open(links, attributes, -1, (int)cpu);

	return perf_links_attach(links, event, faults->program, flags) &&
	       !ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
}

/* A CPU that is offline has nothing to count. */
static bool renew_counters(struct source *source, u32 cpu)
{
	struct fault_source *faults = faults_of(source);

	close_counters(faults, cpu);
	faults->cpus[cpu].first_end = faults->kernel->cpus[cpu].fault_ends;
	return (open_counter(faults, cpu, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0) &&
		open_counter(faults, cpu, PERF_COUNT_SW_PAGE_FAULTS_MAJ, FAULT_MAJOR)) ||
	       errno == ENODEV;
}

static bool start_faults(struct source *source, struct kernel *kernel, struct error *error)
{
	struct fault_source *faults = faults_of(source);

	faults->kernel = kernel;
	faults->program = kernel_program(kernel, "on_fault_end");
	faults->cpus = allocate(kernel->cpu_count, sizeof(*faults->cpus));
	for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++) {
		if (renew_counters(source, cpu))
			continue;

		int code = errno;
		struct error remedy = {
			"to do without them, name the events, as in -e all,marks,sched"
		};

		faults_can_be_watched(&remedy);
		return FAIL(error, "cannot watch page faults: perf_event_open: %s; %s",
			    strerror(code),
			    code == EMFILE ? "raise the limit (ulimit -n)" : remedy.message);
	}
	return true;
}

static void stop_faults(struct source *source)
{
	struct fault_source *faults = faults_of(source);

	for (u32 cpu = 0; cpu < faults->kernel->cpu_count; cpu++)
		close_counters(faults, cpu);
}

/* Each reading interrupts a CPU, so it is left to the end. */
static bool check_faults(struct source *source, bool last, struct error *error)
{
	struct fault_source *faults = faults_of(source);
	u64 unwatched = faults->kernel->backend.counters->unwatched_faults;
	u64 skipped = last ? faults->skipped_earlier : 0;

	/* That count is of the whole machine. */
	if (!MACHINE_ARM64)
		skipped = MIN(skipped, faults->kernel->backend.counters->unended_faults);
	/* There no tracepoint sees a fault begin. */
	for (u32 cpu = 0; MACHINE_ARM64 && !skipped && cpu < faults->kernel->cpu_count; cpu++) {
		if (faults->kernel->cpus[cpu].hotplugs)
			return FAIL(
				error,
				"page faults may be missing from just after a CPU had come online");
	}
	return (!unwatched && !skipped) ||
	       FAIL(error, "up to %llu page faults are missing, which came %s%s%s",
		    unwatched + skipped, unwatched ? "just after their CPU had come online" : "",
		    unwatched && skipped ? ", or " : "",
		    skipped ? "while another thread on their CPU was using a BPF map" : "");
}

static void free_faults(struct source *source)
{
	free(faults_of(source)->cpus);
	free(faults_of(source));
}

bool faults_can_be_watched(struct error *error)
{
	struct perf_event_attr attributes = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
					      .disabled = true };
	struct perf_links links = { 0 };
	int code = perf_links_open(&links, attributes, -1, sched_getcpu()) < 0 ? errno : 0;

	perf_links_close(&links);
	if (code == ENOSYS)
		return FAIL(error, "this kernel has no perf events");
	return (code != EACCES && code != EPERM) || FAIL(error, "%s", perf_permission_remedy());
}

static const struct bpf_steps bpf_steps = { VARIANT_RECORD, configure_faults, start_faults,
					    .renew_cpu = renew_counters };
static const struct drainer_steps drainer_steps = { .stop = stop_faults, check_faults };

struct source *fault_source_new(void)
{
	struct fault_source *faults = allocate(1, sizeof(*faults));

	faults->source = (struct source){ &bpf_steps, .drainer = &drainer_steps, free_faults };
	return &faults->source;
}
