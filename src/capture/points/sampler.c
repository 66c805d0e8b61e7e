#include "capture/points/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel/kernel.h"
#include "capture/kernel/perf_links.h"

#define PROGRAM "on_clock"
#define TIMER_FREQUENCY_LIMIT 100000

struct sampler {
	struct source source;
	struct perf_event_attr attributes;
	u32 site;
	int program;
	struct perf_links links;
};

static struct sampler *sampler_of(struct source *source)
{
	return container_of(source, struct sampler, source);
}

static bool configure(struct source *source, struct bpf_object *object, const struct btf *types,
		      struct settings *settings, struct error *error)
{
	request_program(object, PROGRAM);
	settings->points.clock_site = sampler_of(source)->site;
	return true;
}

/* A thread may have ended, and a CPU be offline. */
static bool sample(struct sampler *sampler, pid_t tid, int cpu)
{
	int event = perf_links_open(&sampler->links, sampler->attributes, tid, cpu);

	return perf_links_attach(&sampler->links, event, sampler->program, 0) || errno == ESRCH ||
	       errno == ENODEV;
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
		for (int cpu = 0; ok && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
			ok = sample(sampler, -1, cpu);
	} else {
		ok = targets->pid_count ? sample_threads(sampler, kernel)
					: sample(sampler, targets->command, -1);
	}
	return ok || FAIL(error, "cannot start cpu-clock: %s; %s", strerror(errno),
			  errno == EMFILE ? "raise the limit (ulimit -n)"
					  : "it needs root (sudo), and a kernel with perf events");
}

static void stop(struct source *source)
{
	perf_links_close(&sampler_of(source)->links);
}

static void free_sampler(struct source *source)
{
	stop(source);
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
