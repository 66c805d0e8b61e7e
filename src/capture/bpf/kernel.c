#include "capture/bpf/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/features.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/load.h"
#include "capture/bpf/responder.h"
#include "trace.skel.h"

struct mapping {
	void *address;
	size_t size;
};

void *kernel_map_array(struct kernel *kernel, const struct bpf_map *map)
{
	size_t size = (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	if (address == MAP_FAILED)
		return NULL;
	APPEND(kernel->mappings, kernel->mapping_count, ((struct mapping){ address, size }));
	return address;
}

bool kernel_map_rings(struct kernel *kernel, const struct bpf_map *map, u32 ring_size)
{
	u8 *start = kernel_map_array(kernel, map);

	for (size_t i = 0; start && i < bpf_map__max_entries(map); i++) {
		struct ring *ring = (struct ring *)(start + i * bpf_map__value_size(map));

		ring->index = i;
		APPEND(kernel->rings, kernel->ring_count, ((struct ring_view){ ring, ring_size }));
	}
	return start;
}

static int ignore_ring(void *context, void *data, size_t size)
{
	return 0;
}

static bool share_memory(struct kernel *kernel, const struct settings *settings,
			 const struct fetch_program *program)
{
	struct trace_bpf *skeleton = kernel->skeleton;
	u8 *steps = kernel_map_array(kernel, skeleton->maps.steps);

	if (!steps)
		return false;
	memcpy(steps, program->steps, program->step_count * sizeof(*program->steps));
	kernel->counters = &skeleton->bss->counters;
	kernel->threads = kernel_map_array(kernel, skeleton->maps.threads);
	kernel->cpus = kernel_map_array(kernel, skeleton->maps.cpu_states);
	kernel->doorbell = bpf_map__fd(skeleton->maps.doorbell);
	kernel->doorbell_reader = ring_buffer__new(kernel->doorbell, ignore_ring, NULL, NULL);
	return kernel->threads && kernel->cpus && kernel->doorbell_reader &&
	       kernel_map_rings(kernel, skeleton->maps.call_rings, settings->ring_size) &&
	       kernel_map_rings(kernel, skeleton->maps.task_rings, settings->task_ring_size);
}

int open_cgroup(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* /proc/PID/cgroup gives paths from the root of the hierarchy. */
	for (int i = 0; folder < 0 && errno == ENOENT && i < 2; i++) {
		char *whole = format_string("/sys/fs/cgroup%s/%s", i ? "/unified" : "", path);

		folder = open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		free(whole);
	}
	return folder;
}

static bool choose_cgroup(struct settings *settings, const char *path, struct error *error)
{
	int folder = open_cgroup(path);
	struct statfs filesystem;
	struct stat status;
	bool ok = true;

	if (folder < 0)
		return FAIL(error,
			    "cannot open the cgroup '%s': %s; name a folder under /sys/fs/cgroup",
			    path, strerror(errno));
	if (fstat(folder, &status) || fstatfs(folder, &filesystem) ||
	    filesystem.f_type != CGROUP2_SUPER_MAGIC)
		ok = FAIL(
			error,
			"'%s' is not a cgroup of version 2; 'findmnt -t cgroup2' shows where those are",
			path);
	else
		settings->cgroup_id = status.st_ino;
	close(folder);
	return ok;
}

bool kernel_refused(struct kernel *kernel, struct error *error, const char *action)
{
	bpf_refused(error, action);
	kernel->obstacle = bpf_load_obstacle(errno);
	return false;
}

static bool note_own_task(const struct kernel *kernel)
{
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts) };

	return !bpf_prog_test_run_opts(bpf_program__fd(kernel->skeleton->progs.note_spoor_task),
				       &run);
}

bool kernel_open(struct kernel *kernel, const struct capture_options *options, struct error *error)
{
	const struct fetch_program *program = options->program;
	struct settings settings = {
		.scope = options->scope,
		.follow = options->follow,
		.own_pid = getpid(),
		.page_shift = __builtin_ctz(getpagesize()),
		.shortest_call = options->shortest_call,
		.signals = options->signals,
		.marks_foreign_pids = options->marks_foreign_pids,
		.waits_for_room = options->when_full == WHEN_FULL_WAIT,
		.counts_only = options->counts_only,
		.times_calls = options->counts_only || options->shortest_call ||
			       options->measures_cpu_time,
		.hides_times = options->hides_times,
		.measures_cpu_time = options->measures_cpu_time,
		.describes_descriptors = program->describes_descriptors,
		.describes_paths = program->describes_paths,
		.describes_details = program->describes_details,
	};

	for (size_t i = 0; i < options->source_count; i++)
		settings.least_variant = MAX(settings.least_variant, options->sources[i]->variant);

	kernel->obstacle = btf_obstacle();

	bool loaded = (!kernel->obstacle.cause ||
		       FAIL(error, "%s; %s", kernel->obstacle.cause, kernel->obstacle.remedy)) &&
		      (options->scope != SCOPE_CGROUP ||
		       choose_cgroup(&settings, options->cgroup, error)) &&
		      probe_kernel(&settings, options->btf, error) &&
		      load_programs(kernel, &settings, options, error);

	btf_reader_free(options->btf);
	if (!loaded)
		return false;
	kernel->object = kernel->skeleton->obj;
	kernel->settings = settings;
	if (!share_memory(kernel, &settings, program))
		return bpf_refused(error, "map the rings");
	if (!note_own_task(kernel))
		return bpf_refused(error, "run a BPF program");
	return hooks_attach(kernel->hooks) ||
	       kernel_refused(kernel, error, "attach the BPF programs");
}

void kernel_close(struct kernel *kernel)
{
	if (kernel->hooks)
		hooks_detach(kernel->hooks);
	for (size_t i = 0; i < kernel->mapping_count; i++)
		munmap(kernel->mappings[i].address, kernel->mappings[i].size);
	ring_buffer__free(kernel->doorbell_reader);
	trace_bpf__destroy(kernel->skeleton);
	hooks_free(kernel->hooks);
	free(kernel->mappings);
	free(kernel->rings);
}

void kernel_silence_doorbell(struct kernel *kernel)
{
	if (kernel->doorbell_reader)
		consume_readable(kernel->doorbell_reader);
	else
		eventfd_read(kernel->doorbell, &(eventfd_t){ 0 });
}

static void add_loss(struct buffer *batch, struct loss_record loss, u64 time)
{
	loss.task.head.kind = RECORD_LOSS;
	loss.task.head.size = sizeof(loss);
	loss.task.head.time = time;
	buffer_add(batch, &loss, sizeof(loss));
}

void kernel_take_losses(struct kernel *kernel, bool all, u64 time, struct buffer *batch)
{
	int map = bpf_map__fd(kernel->skeleton->maps.losses);
	struct loss_record loss = { 0 };
	u32 *tids = NULL, tid;
	size_t count = 0;

	while (!bpf_map_get_next_key(map, count ? &tids[count - 1] : NULL, &tid))
		APPEND(tids, count, tid);
	for (size_t i = 0; i < count; i++) {
		/* A thread's last records must have gone before. */
		if (!bpf_map_lookup_elem(map, &tids[i], &loss) &&
		    (all ||
		     (loss.task.head.flags & LOSS_THREAD_GONE && loss.task.head.time < time)) &&
		    !bpf_map_lookup_and_delete_elem(map, &tids[i], &loss))
			add_loss(batch, loss, time);
	}
	free(tids);

	loss = (struct loss_record){
		.events = __atomic_exchange_n(&kernel->counters->unplaced_events, 0,
					      __ATOMIC_RELAXED),
		.results = __atomic_exchange_n(&kernel->counters->unplaced_results, 0,
					       __ATOMIC_RELAXED),
	};
	if (loss.events || loss.results)
		add_loss(batch, loss, time);
}

bool kernel_check_completions(const struct kernel *kernel, struct error *error)
{
	u64 overflowed = kernel->counters->overflowed_completions;

	return !overflowed ||
	       FAIL(error,
		    "%llu io_uring completions overflowed the program's own queue; their operations show no result",
		    overflowed);
}

bool kernel_check_hooks(const struct kernel *kernel, struct error *error)
{
	u64 skipped = hooks_skipped(kernel->hooks);

	return !skipped ||
	       FAIL(error,
		    "the kernel skipped spoor's hooks %llu times, so up to that many events may be missing",
		    skipped);
}

void kernel_add_totals(const struct kernel *kernel, struct call_totals *totals)
{
	const struct bpf_map *map = kernel->skeleton->maps.totals;
	struct call_totals *each = allocate(kernel->cpu_count, sizeof(*each));

	for (u32 i = 0; i < bpf_map__max_entries(map); i++) {
		if (bpf_map_lookup_elem(bpf_map__fd(map), &i, each))
			continue;
		for (u32 cpu = 0; cpu < kernel->cpu_count; cpu++)
			call_totals_add(&totals[call_totals_index(ABI_NATIVE, 0, false) + i],
					&each[cpu]);
	}
	free(each);
}
