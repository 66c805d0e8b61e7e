#include "capture/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel_features.h"
#include "capture/kernel_types.h"
#include "trace.skel.h"

#define KB (1U << 10)
#define MB (1U << 20)
#define EXEC_CALLER_LIMIT 1024

struct mapping {
	void *address;
	size_t size;
};

static u32 power_of_two_from(u32 size)
{
	return 1U << (32 - __builtin_clz(size - 1));
}

/* 8 MB holds about 50 ms of the fastest calls. Large machines get less for each CPU. */
static void choose_sizes(struct settings *settings, const struct capture_options *options, u32 cpus)
{
	u32 piece_limit = options->program->piece_limit;
	u32 size = options->ring_size
			   ?: MAX(MIN(64 * MB / cpus, 8 * MB), MAX(2 * MB, 8 * piece_limit));

	settings->ring_size = power_of_two_from(size);
	settings->task_ring_size = MAX(settings->ring_size / 16, 16 * KB);
	settings->record_limit = MIN(MAX(MB, 4 * piece_limit), settings->ring_size / 2);
	settings->piece_limit = MIN(piece_limit, settings->record_limit);
}

static size_t call_ring_stride(const struct settings *settings)
{
	/* The verifier knows bounds for an offset and for a size, but not for their sum. */
	return roundup(sizeof(struct ring) + settings->ring_size + settings->record_limit +
			       settings->piece_limit + 8 * KB,
		       CACHE_LINE);
}

static size_t task_ring_stride(const struct settings *settings)
{
	return sizeof(struct ring) + settings->task_ring_size + TASK_RECORD_LIMIT;
}

static void configure(struct trace_bpf *skeleton, const struct settings *settings,
		      const struct fetch_program *program, u32 cpus)
{
	memcpy(&skeleton->rodata->settings, settings, sizeof(*settings));
	memcpy(skeleton->bss->call_plans, program->calls, sizeof(program->calls));
	bpf_map__set_value_size(skeleton->maps.call_rings, call_ring_stride(settings));
	bpf_map__set_max_entries(skeleton->maps.call_rings, cpus);
	bpf_map__set_value_size(skeleton->maps.task_rings, task_ring_stride(settings));
	bpf_map__set_max_entries(skeleton->maps.task_rings, cpus * TASK_RINGS_PER_CPU);
	bpf_map__set_max_entries(skeleton->maps.steps, program->step_count);
	if (settings->counts_only)
		bpf_map__set_max_entries(skeleton->maps.totals, CALL_TOTALS_COUNT);
	if (settings->pid_level)
		bpf_map__set_max_entries(skeleton->maps.exec_callers, EXEC_CALLER_LIMIT);
	if (settings->may_fault) {
		bpf_program__set_flags(skeleton->progs.on_call_entry, BPF_F_SLEEPABLE);
		bpf_program__set_flags(skeleton->progs.on_call_exit, BPF_F_SLEEPABLE);
	}
	bpf_program__set_autoload(skeleton->progs.on_switch, settings->measures_cpu_time);
	bpf_program__set_autoload(skeleton->progs.on_signal_delivered, settings->signals);
}

static u8 *map_array(struct kernel *kernel, const struct bpf_map *map)
{
	size_t size = (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	if (address == MAP_FAILED)
		return NULL;
	APPEND(kernel->mappings, kernel->mapping_count, ((struct mapping){ address, size }));
	return address;
}

static bool map_rings(struct kernel *kernel, const struct bpf_map *map, u32 ring_size)
{
	u8 *start = map_array(kernel, map);

	for (size_t i = 0; start && i < bpf_map__max_entries(map); i++) {
		struct ring *ring = (struct ring *)(start + i * bpf_map__value_size(map));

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
	u8 *steps = map_array(kernel, skeleton->maps.steps);

	if (!steps)
		return false;
	memcpy(steps, program->steps, program->step_count * sizeof(*program->steps));
	kernel->counters = &skeleton->bss->counters;
	kernel->threads = map_array(kernel, skeleton->maps.threads);
	kernel->doorbell = bpf_map__fd(skeleton->maps.doorbell);
	kernel->doorbell_reader = ring_buffer__new(kernel->doorbell, ignore_ring, NULL, NULL);
	return kernel->threads && kernel->doorbell_reader &&
	       map_rings(kernel, skeleton->maps.call_rings, settings->ring_size) &&
	       map_rings(kernel, skeleton->maps.task_rings, settings->task_ring_size);
}

static bool choose_cgroup(struct settings *settings, const char *path, struct error *error)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs filesystem;
	struct stat status;
	bool ok = true;

	/* /proc/PID/cgroup gives paths from the root of the hierarchy. */
	for (int i = 0; folder < 0 && errno == ENOENT && i < 2; i++) {
		char *whole = format_string("/sys/fs/cgroup%s/%s", i ? "/unified" : "", path);

		folder = open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		free(whole);
	}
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

static bool refused(struct error *error, const char *action)
{
	explain_bpf_failure(error, action, errno);
	return false;
}

/* The tracepoints have changed their names and arguments, and a kernel may lack io_uring. */
static void choose_uring_hooks(struct trace_bpf *skeleton, struct settings *settings,
			       const struct kernel_types *types, bool wanted)
{
	int arguments = wanted ? kernel_types_tracepoint_arguments(types, "io_uring_complete") : 0;

	settings->uring_passes_completion = arguments == 3;
	bpf_program__set_autoload(skeleton->progs.on_uring_submit, arguments);
	bpf_program__set_autoload(skeleton->progs.on_uring_complete, arguments);
	if (!arguments)
		bpf_map__set_max_entries(skeleton->maps.operations, 1);
	else if (!settings->uring_passes_completion &&
		 !kernel_types_tracepoint_arguments(types, "io_uring_submit_req"))
		bpf_program__set_attach_target(skeleton->progs.on_uring_submit, 0,
					       "io_uring_submit_sqe");
}

static bool load(struct kernel *kernel, struct settings *settings,
		 const struct capture_options *options, struct kernel_types *types,
		 struct error *error)
{
	struct bpf_object_open_opts open_options = { .sz = sizeof(open_options),
						     .btf_custom_path = kernel_types_open(types) };

	kernel->skeleton = trace_bpf__open_opts(&open_options);
	if (!kernel->skeleton)
		return refused(error, "open the BPF programs");
	if (!kernel_types_fill(types, bpf_object__btf(kernel->skeleton->obj), error))
		return false;

	u32 cpus = number_online_cpus(kernel->skeleton->bss->ring_of_cpu);

	choose_sizes(settings, options, cpus);
	choose_uring_hooks(kernel->skeleton, settings, types,
			   options->program->traces_uring && !settings->counts_only);
	configure(kernel->skeleton, settings, options->program, cpus);
	return !trace_bpf__load(kernel->skeleton) || refused(error, "load the BPF programs");
}

bool kernel_open(struct kernel *kernel, const struct capture_options *options, struct error *error)
{
	const struct fetch_program *program = options->program;
	struct settings settings = {
		.scope = options->scope,
		.follow = options->follow,
		.own_pid = getpid(),
		.shortest_call = options->shortest_call,
		.signals = options->signals,
		.counts_only = options->counts_only,
		.measures_cpu_time = options->measures_cpu_time,
		.describes_descriptors = program->describes_descriptors,
		.describes_paths = program->describes_paths,
		.describes_details = program->describes_details,
	};

	if (options->scope == SCOPE_CGROUP && !choose_cgroup(&settings, options->cgroup, error))
		return false;
	if (!probe_kernel(&settings, error))
		return false;

	struct kernel_types types;
	bool loaded = load(kernel, &settings, options, &types, error);

	kernel_types_close(&types);
	if (!loaded)
		return false;
	if (!share_memory(kernel, &settings, program))
		return refused(error, "map the rings");
	return !trace_bpf__attach(kernel->skeleton) || refused(error, "attach the BPF programs");
}

void kernel_close(struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->mapping_count; i++)
		munmap(kernel->mappings[i].address, kernel->mappings[i].size);
	ring_buffer__free(kernel->doorbell_reader);
	trace_bpf__destroy(kernel->skeleton);
	free(kernel->mappings);
	free(kernel->rings);
}

void kernel_detach(struct kernel *kernel)
{
	trace_bpf__detach(kernel->skeleton);
}

void kernel_silence_doorbell(struct kernel *kernel)
{
	ring_buffer__consume(kernel->doorbell_reader);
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

void kernel_add_totals(const struct kernel *kernel, struct call_totals *totals)
{
	const struct bpf_map *map = kernel->skeleton->maps.totals;
	int cpus = libbpf_num_possible_cpus();
	struct call_totals *each = allocate(MAX(cpus, 1), sizeof(*each));

	for (u32 i = 0; i < bpf_map__max_entries(map); i++) {
		if (bpf_map_lookup_elem(bpf_map__fd(map), &i, each))
			continue;
		for (int cpu = 0; cpu < cpus; cpu++)
			call_totals_add(&totals[i], &each[cpu]);
	}
	free(each);
}

u64 kernel_skipped_hooks(const struct kernel *kernel)
{
	struct bpf_program *program;
	u64 skipped = 0;

	bpf_object__for_each_program(program, kernel->skeleton->obj)
	{
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}
