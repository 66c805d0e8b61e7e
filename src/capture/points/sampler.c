#include "capture/points/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/perf_links.h"

#define PROGRAM "on_clock"
#define TIMER_FREQUENCY_LIMIT 100000

struct sampler {
	struct source source;
	struct perf_event_attr attributes;
	u32 site;
	int program;
	struct perf_links *links; /* for each CPU if all threads are sampled, else one */
	u32 link_count;
};

static struct sampler *sampler_of(struct source *source)
{
	return container_of(source, struct sampler, source);
}

/* A thread may have ended, and a CPU be offline. */
static bool sample(struct sampler *sampler, pid_t tid, int cpu)
{
	struct perf_links *links = &sampler->links[MAX(cpu, 0)];
	int event = perf_links_open(links, sampler->attributes, tid, cpu);

	return perf_links_attach(links, event, sampler->program, 0) || errno == ESRCH ||
	       errno == ENODEV;
}

static bool sample_cpu(struct source *source, u32 cpu)
{
	perf_links_close(&sampler_of(source)->links[cpu]);
	return sample(sampler_of(source), -1, (int)cpu);
}

static bool arm(struct source *source, struct kernel *kernel, struct error *error)
{
	const struct targets *targets = &kernel->backend.targets;
	struct sampler *sampler = sampler_of(source);
	bool ok = true;

	sampler->program = kernel_program(kernel, PROGRAM);
	sampler->attributes.inherit = targets->scope == SCOPE_THREADS;
	sampler->link_count = targets->scope == SCOPE_THREADS ? 1 : kernel->cpu_count;
	sampler->links = allocate(sampler->link_count, sizeof(*sampler->links));
	if (targets->scope != SCOPE_THREADS) {
		for (u32 cpu = 0; ok && cpu < sampler->link_count; cpu++)
			ok = sample_cpu(source, cpu);
	} else if (targets->pid_count) {
		/* The threads that these make inherit their clocks. */
		FOR_EACH_ID (tid, targets->list_threads(targets))
			ok = ok && sample(sampler, tid, -1);
	} else {
		ok = sample(sampler, targets->command, -1);
	}

	int code = errno;

	return ok || FAIL(error, "cannot start cpu-clock: %s; %s", strerror(code),
			  code == EMFILE		    ? "raise the limit (ulimit -n)"
			  : code == EACCES || code == EPERM ? perf_permission_remedy()
							    : "it needs a kernel with perf events");
}

static const struct bpf_steps steps_for_cpus = { .arm = arm, .renew_cpu = sample_cpu };

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	kernel_request(kernel, PROGRAM);
	if (kernel->settings.scope != SCOPE_THREADS)
		source->bpf = &steps_for_cpus;
	kernel->settings.points.clock_site = sampler_of(source)->site;
	return true;
}

static void stop(struct source *source)
{
	for (u32 i = 0; i < sampler_of(source)->link_count; i++)
		perf_links_close(&sampler_of(source)->links[i]);
}

static void free_sampler(struct source *source)
{
	stop(source);
	free(sampler_of(source)->links);
	free(sampler_of(source));
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, .arm = arm };
static const struct drainer_steps drainer_steps = { .stop = stop };

struct source *sampler_new(struct sampling sampling, u32 site)
{
	struct sampler *sampler = allocate(1, sizeof(*sampler));

	sampler->source = (struct source){ &bpf_steps, .drainer = &drainer_steps, free_sampler };
	sampler->attributes = (struct perf_event_attr){ PERF_TYPE_SOFTWARE,
							.config = PERF_COUNT_SW_CPU_CLOCK,
							.sample_period = sampling.period,
							.exclude_user = sampling.skips_user,
							.exclude_kernel = sampling.skips_kernel,
							.exclude_idle = true };
	sampler->site = site;
	return &sampler->source;
}

u64 sampler_frequency_limit(void)
{
	u64 limit = number_in_file("/proc/sys/kernel/perf_event_max_sample_rate");

	return MIN(limit ?: TIMER_FREQUENCY_LIMIT, TIMER_FREQUENCY_LIMIT);
}
