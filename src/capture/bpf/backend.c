/* The BPF back end: hooks in the kernel write the records, into rings that spoor has mapped. */
#include "capture/backend.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/attach.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/killer.h"
#include "capture/bpf/load.h"
#include "capture/bpf/programs.h"
#include "capture/bpf/responder.h"
#include "capture/bpf/running_calls.h"
#include "capture/clock.h"
#include "capture/cold_entries.h"
#include "capture/records.h"
#include "trace.skel.h"

struct bpf_backend {
	struct kernel kernel;
	struct ring_buffer *doorbell_reader;
	pthread_t drainer;
	struct responder *priority_raiser;
	struct responder *hotplug;
	struct killer killer;
	struct hash_map absences;
	u64 losses_noted;
	bool is_cut_off;
	struct buffer last_losses; /* from before that */
};

static struct bpf_backend *bpf_of(struct backend *backend)
{
	return container_of(backend, struct bpf_backend, kernel.backend);
}

static struct thread_list list_threads(const struct targets *targets)
{
	if (targets->scope == SCOPE_THREADS)
		return marked_threads(container_of(targets, struct kernel, backend.targets));
	return targets->scope == SCOPE_ALL ? proc_processes() : cgroup_threads(targets->cgroup);
}

static bool start_source(struct backend *backend, struct source *source, struct error *error)
{
	return !HAS_STEP(source, bpf, start) ||
	       source->bpf->start(source, &bpf_of(backend)->kernel, error);
}

/* Above real-time targets that pause. The drainer runs for too long to have the top priority. */
static void raise_drainer(void *context)
{
	const struct bpf_backend *bpf = context;
	int highest = (int)bpf->kernel.backend.pacing->real_time_priority;

	if (highest)
		make_real_time(bpf->drainer, MIN(highest + 1, PRIORITY_TOP));
}

/* It has a thread of its own, as opening a perf event waits until the CPU is all there. */
static void renew_cpus(void *context)
{
	const struct kernel *kernel = context;

	for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++) {
		volatile struct cpu_state *state = &kernel->cpus[cpu];
		u32 hotplugs = state->hotplugs;
		bool renewed = true;

		if (hotplugs == state->hotplugs_answered)
			continue;
		FOR_EACH_SOURCE (source, kernel->backend.options, bpf, renew_cpu)
			renewed &= source->bpf->renew_cpu(source, cpu);
		if (renewed)
			state->hotplugs_answered = hotplugs;
	}
}

static bool arm(struct backend *backend, pthread_t drainer, struct error *error)
{
	struct bpf_backend *bpf = bpf_of(backend);
	struct kernel *kernel = &bpf->kernel;

	bpf->drainer = drainer;
	if (backend->options->kills_targets && !killer_start(&bpf->killer, kernel))
		return lacks_resources(error, "prepare for --kill-on-exit");
	if (kernel->settings.waits_for_room) {
		bpf->priority_raiser = responder_start(kernel_map(kernel, "priority_doorbell"), -1,
						       PRIORITY_TOP, raise_drainer, bpf);
		if (!bpf->priority_raiser)
			return lacks_resources(error, "start reading events");
	}
	FOR_EACH_SOURCE (source, backend->options, bpf, arm) {
		if (!source->bpf->arm(source, kernel, error))
			return false;
	}
	if (!kernel->settings.perf_hotplug_step)
		return true;
	bpf->hotplug = responder_start(kernel_map(kernel, "cpu_doorbell"), -1, PRIORITY_RESPONDER,
				       renew_cpus, kernel);
	return bpf->hotplug || bpf_refused(error, "watch for CPUs that come online");
}

static void introduce_drainer(struct backend *backend)
{
	run_program(kernel_program(&bpf_of(backend)->kernel, "note_reader_task"), NULL, 0);
}

static void silence_doorbell(struct backend *backend)
{
	consume_readable(bpf_of(backend)->doorbell_reader);
}

static bool tend(struct backend *backend, bool sweeps)
{
	if (sweeps && backend->targets.scope == SCOPE_THREADS)
		unmark_vanished_threads(&bpf_of(backend)->kernel, &bpf_of(backend)->absences);
	return true;
}

/* Only those of dead threads, unless `all`. */
static void add_losses(struct kernel *kernel, bool all, u64 time, struct buffer *batch)
{
	int map = bpf_map__fd(kernel->skeleton->maps.losses);
	struct loss_record loss = { 0 };
	SCOPED_MEMORY u32 *tids = NULL;
	u32 tid;
	size_t count = 0;

	while (!bpf_map_get_next_key(map, count ? &tids[count - 1] : NULL, &tid))
		APPEND(tids, count, tid);
	for (size_t i = 0; i < count; i++) {
		/* A thread's last records must have gone before. */
		if (!bpf_map_lookup_elem(map, &tids[i], &loss) &&
		    (all ||
		     (loss.task.head.flags & LOSS_THREAD_GONE && loss.task.head.time < time)) &&
		    !bpf_map_lookup_and_delete_elem(map, &tids[i], &loss))
			add_loss_record(batch, loss, time);
	}

	loss = (struct loss_record){
		.events = __atomic_exchange_n(&kernel->backend.counters->unplaced_events, 0,
					      __ATOMIC_RELAXED),
		.results = __atomic_exchange_n(&kernel->backend.counters->unplaced_results, 0,
					       __ATOMIC_RELAXED),
	};
	if (loss.events || loss.results)
		add_loss_record(batch, loss, time);
}

static void take_losses(struct backend *backend, u64 time, bool sweeps, bool last,
			struct buffer *batch)
{
	struct bpf_backend *bpf = bpf_of(backend);
	const volatile struct counters *counters = backend->counters;
	u64 noted = counters->losses_noted;

	if (bpf->is_cut_off)
		buffer_add(batch, bpf->last_losses.bytes, bpf->last_losses.size);
	else if (last || noted != bpf->losses_noted || (noted && sweeps) ||
		 counters->unplaced_events || counters->unplaced_results)
		add_losses(&bpf->kernel, last, time, batch);
	bpf->losses_noted = noted;
}

static bool check_completions(struct backend *backend, struct error *error)
{
	u64 overflowed = backend->counters->overflowed_completions;

	return !overflowed ||
	       FAIL(error,
		    "%llu io_uring completions overflowed the program's own queue; their operations show no result",
		    overflowed);
}

static bool check_hooks(struct backend *backend, struct error *error)
{
	u64 skipped = hooks_skipped(bpf_of(backend)->kernel.hooks);

	return !skipped ||
	       FAIL(error,
		    "the kernel skipped spoor's hooks %llu times, so up to that many events may be missing",
		    skipped);
}

static bool check_waits(struct backend *backend, struct error *error)
{
	u64 untimed = backend->counters->untimed_waits;

	return !untimed || backend->options->hides_times ||
	       FAIL(error,
		    "the times of up to %llu calls leave out a wait for a seccomp supervisor or a tracer, as too many threads waited at once; trace fewer threads, or fewer calls with -e",
		    untimed);
}

/*
 * Taking probes out can last a second, in which nobody empties the rings or waits for them. So the
 * stream of targets that run on ends now, and what they lose from here on is no part of it.
 */
static u64 cut_off(struct backend *backend, u64 time, struct buffer *batch)
{
	struct bpf_backend *bpf = bpf_of(backend);

	add_running_calls(&bpf->kernel, time, batch);
	add_losses(&bpf->kernel, true, 0, &bpf->last_losses);

	u64 now = clock_now();

	set_record_times(&bpf->last_losses, 0, now);
	bpf->is_cut_off = true;
	return now + MERGER_MARGIN;
}

static void detach(struct backend *backend)
{
	struct bpf_backend *bpf = bpf_of(backend);

	killer_finish(&bpf->killer);
	responder_stop(bpf->hotplug);
	FOR_EACH_SOURCE (source, backend->options, bpf, leave)
		source->bpf->leave(source);
	hooks_detach(bpf->kernel.hooks);
	responder_stop(bpf->priority_raiser);
}

static void give_totals(struct backend *backend, totals_function *take, void *context)
{
	const struct kernel *kernel = &bpf_of(backend)->kernel;
	const struct bpf_map *map = kernel->skeleton->maps.totals;
	int high = bpf_map__fd(kernel->skeleton->maps.high_totals);
	SCOPED_MEMORY struct call_totals *each = allocate(kernel->cpu_count, sizeof(*each));
	struct counted_call call;

	for (u32 i = 0; i < bpf_map__max_entries(map); i++) {
		call = counted_call(ABI_NATIVE + i / 2 / CALL_SLOTS, i / 2 % CALL_SLOTS, 0, i % 2);
		if (bpf_map_lookup_elem(bpf_map__fd(map), &i, each))
			continue;
		for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++)
			take(context, call, &each[cpu]);
	}
	for (void *last = NULL; !bpf_map_get_next_key(high, last, &call); last = &call) {
		if (bpf_map_lookup_elem(high, &call, each))
			continue;
		for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++)
			take(context, call, &each[cpu]);
	}
}

static void close_backend(struct backend *backend)
{
	struct bpf_backend *bpf = bpf_of(backend);
	struct kernel *kernel = &bpf->kernel;

	if (kernel->hooks)
		hooks_detach(kernel->hooks);
	kernel_unmap_all(kernel);
	ring_buffer__free(bpf->doorbell_reader);
	trace_bpf__destroy(kernel->skeleton);
	hooks_free(kernel->hooks);
	hash_map_free(&bpf->absences);
	buffer_free(&bpf->last_losses);
	free(backend->rings);
	free(bpf);
}

static const struct backend_ops ops = {
	.mark_targets = mark_targets,
	.start_source = start_source,
	.arm = arm,
	.introduce_drainer = introduce_drainer,
	.silence_doorbell = silence_doorbell,
	.tend = tend,
	.complete_entry = complete_cold_entry,
	.take_losses = take_losses,
	.checks = { check_completions, check_hooks, check_waits },
	.cut_off = cut_off,
	.detach = detach,
	.give_totals = give_totals,
	.close = close_backend,
};

static bool share_memory(struct bpf_backend *bpf)
{
	struct kernel *kernel = &bpf->kernel;
	struct backend *backend = &kernel->backend;
	const struct fetch_program *program = backend->options->program;
	u8 *steps = kernel_map_array(kernel, "steps");

	if (!steps)
		return false;
	memcpy(steps, program->steps, program->step_count * sizeof(*program->steps));
	backend->counters = &kernel->skeleton->bss->counters;
	backend->pacing = &kernel->skeleton->bss->pacing;
	backend->doorbell = kernel_map(kernel, "doorbell");
	kernel->threads = kernel_map_array(kernel, "threads");
	kernel->cpus = kernel_map_array(kernel, "cpu_states");
	bpf->doorbell_reader = doorbell_reader_new(backend->doorbell);
	return kernel->threads && kernel->cpus && bpf->doorbell_reader &&
	       kernel_map_rings(kernel, "call_rings", kernel->settings.ring_size) &&
	       kernel_map_rings(kernel, "task_rings", kernel->settings.task_ring_size);
}

struct backend *bpf_backend_open(const struct capture_options *options, struct obstacle *obstacle,
				 struct error *error)
{
	struct bpf_backend *bpf = allocate(1, sizeof(*bpf));
	struct kernel *kernel = &bpf->kernel;

	kernel->backend = (struct backend){ &ops, options, .targets.list_threads = list_threads };

	bool loaded = load_programs(kernel, error);

	btf_reader_free(options->btf);
	if (loaded && (share_memory(bpf) || bpf_refused(error, "map the rings")) &&
	    (run_program(kernel_program(kernel, "note_spoor_task"), NULL, 0) >= 0 ||
	     bpf_refused(error, "run a BPF program")) &&
	    (hooks_attach(kernel->hooks) ||
	     kernel_refused(kernel, error, "attach the BPF programs")))
		return &kernel->backend;
	*obstacle = kernel->obstacle;
	close_backend(&kernel->backend);
	return NULL;
}
