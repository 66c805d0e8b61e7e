#include "capture/points/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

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
	struct perf_links links;
	struct perf_links *cpus; /* in place of those, if all threads are sampled */
	u32 cpu_count;
};

static struct sampler *sampler_of(struct source *source)
{
	return container_of(source, struct sampler, source);
}

/* A thread may have ended, and a CPU be offline. */
static bool sample(struct sampler *sampler, pid_t tid, int cpu)
{
	struct perf_links *links = cpu < 0 ? &sampler->links : &sampler->cpus[cpu];
	int event = perf_links_open(links, sampler->attributes, tid, cpu);

	return perf_links_attach(links, event, sampler->program, 0) || errno == ESRCH ||
	       errno == ENODEV;
}

static bool sample_cpu(struct source *source, u32 cpu)
{
	perf_links_close(&sampler_of(source)->cpus[cpu]);
	return sample(sampler_of(source), -1, (int)cpu);
}

static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	request_program(object, PROGRAM);
	if (settings->scope != SCOPE_THREADS)
		source->renew_cpu = sample_cpu;
	settings->points.clock_site = sampler_of(source)->site;
	return true;
}

/* The threads that are marked by now are the targets; those that they make inherit their clocks. */
static bool sample_threads(struct sampler *sampler, const struct kernel *kernel)
{
	const u64 *words = (const u64 *)kernel->threads;
	pid_t *tids = NULL;
	size_t count = 0;
	bool ok = true;

	for (u32 word = 0; word < THREAD_LIMIT / sizeof(u64); word++) {
		for (u32 i = word * sizeof(u64); words[word] && i < (word + 1) * sizeof(u64); i++) {
			if (kernel->threads[i] & THREAD_TRACED)
				APPEND(tids, count, thread_at_index(i));
		}
	}
	for (size_t i = 0; ok && i < count; i++)
		ok = sample(sampler, tids[i], -1);
	free(tids);
	return ok;
}

static bool arm(struct source *source, struct kernel *kernel, const struct targets *targets,
		struct error *error)
{
	struct sampler *sampler = sampler_of(source);
	bool ok = true;

	sampler->program = program_descriptor(kernel->object, PROGRAM);
	sampler->attributes.inherit = targets->scope == SCOPE_THREADS;
	if (targets->scope != SCOPE_THREADS) {
		sampler->cpu_count = kernel->cpu_count;
		sampler->cpus = allocate(sampler->cpu_count, sizeof(*sampler->cpus));
		for (u32 cpu = 0; ok && cpu < sampler->cpu_count; cpu++)
			ok = sample_cpu(source, cpu);
	} else {
		ok = targets->pid_count ? sample_threads(sampler, kernel)
					: sample(sampler, targets->command, -1);
	}

	int code = errno;

	return ok || FAIL(error, "cannot start cpu-clock: %s; %s", strerror(code),
			  code == EMFILE		    ? "raise the limit (ulimit -n)"
			  : code == EACCES || code == EPERM ? perf_permission_remedy()
							    : "it needs a kernel with perf events");
}

static void stop(struct source *source)
{
	struct sampler *sampler = sampler_of(source);

	perf_links_close(&sampler->links);
	for (u32 cpu = 0; cpu < sampler->cpu_count; cpu++)
		perf_links_close(&sampler->cpus[cpu]);
}

static void free_sampler(struct source *source)
{
	stop(source);
	free(sampler_of(source)->cpus);
	free(sampler_of(source));
}

struct source *sampler_new(struct sampling sampling, u32 site)
{
	struct sampler *sampler = allocate(1, sizeof(*sampler));

	sampler->source = (struct source){
		.configure = configure, .arm = arm, .stop = stop, .free = free_sampler
	};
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
	FILE *file = fopen("/proc/sys/kernel/perf_event_max_sample_rate", "re");
	char line[32];
	u64 limit = file && fgets(line, sizeof(line), file) ? strtoull(line, NULL, 10) : 0;

	if (file)
		fclose(file);
	return MIN(limit ?: TIMER_FREQUENCY_LIMIT, TIMER_FREQUENCY_LIMIT);
}
