#include "capture/bpf/load.h"

#include <assert.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/size_units.h"
#include "capture/bpf/cpus.h"
#include "capture/bpf/features.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/preemption.h"
#include "capture/bpf/programs.h"
#include "capture/bpf/running_calls.h"
#include "capture/bpf/types.h"
#include "identify.skel.h"
#include "trace.skel.h"
#include "trace_full.skel.h"
#include "trace_paths.skel.h"
#include "trace_record.skel.h"

#define EXEC_CALLER_LIMIT 1024

/* Beyond these, CPUs share rings. Each takes up to 4 MB by default, and with points up to 8. */
#define RING_LIMIT 64
#define RING_LIMIT_IF_FULL 40
#define FEW_CPUS 8

static bool choose_cgroup(struct settings *settings, const char *path, struct error *error)
{
	SCOPED_FD int folder = open_cgroup(path);
	struct statfs filesystem;
	struct stat status;

	if (folder < 0)
		return FAIL(error,
			    "cannot open the cgroup '%s': %s; name a folder under /sys/fs/cgroup",
			    path, strerror(errno));
	if (fstat(folder, &status) || fstatfs(folder, &filesystem) ||
	    filesystem.f_type != CGROUP2_SUPER_MAGIC)
		return FAIL(
			error,
			"'%s' is not a cgroup of version 2; 'findmnt -t cgroup2' shows where those are",
			path);
	settings->cgroup_id = status.st_ino;
	return true;
}

static bool identify_pid_namespace(struct settings *settings, struct btf_reader *btf,
				   struct error *error)
{
	if (in_initial_pid_namespace())
		return true;

	struct kernel_types types;
	struct bpf_object_open_opts options = { .sz = OPTIONS_SIZE(bpf_object_open_opts),
						.btf_custom_path = kernel_types_open(&types) };
	struct identify_bpf *skeleton = identify_bpf__open_opts(&options);
	bool ok =
		!skeleton || kernel_types_fill(&types, btf, bpf_object__btf(skeleton->obj), error);

	if (ok && skeleton && !identify_bpf__load(skeleton) &&
	    run_program(bpf_program__fd(skeleton->progs.identify), NULL, 0) >= 0) {
		settings->pid_level = skeleton->bss->level;
		settings->pid_namespace = skeleton->bss->address;
	} else if (ok) {
		ok = bpf_refused(error, "identify the PID namespace with BPF");
	}
	identify_bpf__destroy(skeleton);
	kernel_types_close(&types);
	return ok;
}

static bool choose_settings(struct settings *settings, const struct capture_options *options,
			    struct error *error)
{
	const struct fetch_program *program = options->program;

	*settings = (struct settings){
		.scope = options->scope,
		.follow = options->follow,
		.detaches_at_exec = options->detaches_at_exec,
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
		.describes_tasks = program->describes_tasks,
	};
	for (size_t i = 0; i < options->source_count; i++) {
		if (options->sources[i]->bpf)
			settings->least_variant =
				MAX(settings->least_variant, options->sources[i]->bpf->variant);
	}
	if (options->scope == SCOPE_CGROUP && !choose_cgroup(settings, options->cgroup, error))
		return false;
	settings->may_fault = hooks_may_sleep();
	settings->hooks_preemptible = hooks_are_preemptible();
	return identify_pid_namespace(settings, options->btf, error);
}

static u32 power_of_two_from(u32 size)
{
	return 1U << (32 - __builtin_clz(size - 1));
}

/* Virtual machines often have a few CPUs, and room for hundreds. */
static void choose_ring_count(struct settings *settings, u32 online, u32 possible)
{
	u32 limit = settings->least_variant == VARIANT_FULL ? RING_LIMIT_IF_FULL : RING_LIMIT;
	u32 wanted = possible <= FEW_CPUS ? possible : online + MAX(online / 4, 2);

	settings->ring_count = MIN(MIN(wanted, possible), limit);
	settings->shares_rings = settings->ring_count < possible;
}

/* 8 MB holds about 50 ms of the fastest calls. With more rings, each is smaller. */
static void choose_sizes(struct settings *settings, const struct capture_options *options)
{
	u32 piece_limit = options->program->piece_limit;
	u32 size = options->ring_size
			   ?: MAX(MIN(64 * MB / settings->ring_count, 8 * MB),
				  MAX(2 * MB, 8 * piece_limit));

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
		      const struct fetch_program *program, u32 possible_cpus)
{
	memcpy(skeleton->bss->call_plans, program->calls[ABI_NATIVE],
	       sizeof(skeleton->bss->call_plans));
	bpf_map__set_value_size(skeleton->maps.call_rings, call_ring_stride(settings));
	bpf_map__set_max_entries(skeleton->maps.call_rings, settings->ring_count);
	bpf_map__set_max_entries(skeleton->maps.task_rings,
				 settings->ring_count * TASK_RINGS_PER_CPU);
	bpf_map__set_max_entries(skeleton->maps.cpu_states, possible_cpus);
	if (settings->hooks_preemptible)
		bpf_map__set_value_size(skeleton->maps.call_hashes, THREAD_LIMIT);
	bpf_map__set_max_entries(skeleton->maps.steps, program->step_count);
	if (settings->counts_only)
		bpf_map__set_max_entries(
			skeleton->maps.totals,
			call_totals_index(ABI_NATIVE + MACHINE_ABI_COUNT, 0, false));
	if (settings->times_calls)
		bpf_map__set_max_entries(skeleton->maps.timings, STORED_THREAD_LIMIT);
	if (settings->pid_level)
		bpf_map__set_max_entries(skeleton->maps.exec_callers, EXEC_CALLER_LIMIT);
	if (settings->may_fault) {
		bpf_program__set_flags(skeleton->progs.on_call_entry, BPF_F_SLEEPABLE);
		bpf_program__set_flags(skeleton->progs.on_call_exit, BPF_F_SLEEPABLE);
	}
	bpf_program__set_autoload(skeleton->progs.on_signal_delivered, settings->signals);
}

/* The tracepoints have changed their arguments, and a kernel may lack io_uring. */
static void choose_uring_hooks(struct trace_bpf *skeleton, struct settings *settings,
			       const struct kernel_types *types, bool wanted)
{
	int arguments = wanted ? kernel_types_tracepoint_arguments(types, "io_uring_complete") : 0;

	settings->uring_passes_completion = arguments == 3;
	bpf_program__set_autoload(skeleton->progs.on_uring_submit, arguments);
	bpf_program__set_autoload(skeleton->progs.on_uring_complete, arguments);
	bpf_program__set_autoload(skeleton->progs.on_uring_overflow, arguments);
	if (!arguments)
		bpf_map__set_max_entries(skeleton->maps.operations, 1);
}

/* The lean variant's skeleton fits them all: the others only add maps and programs to it. */
static struct trace_bpf *open_variant(int variant, const char *btf_path)
{
	struct bpf_object_open_opts options = { .sz = OPTIONS_SIZE(bpf_object_open_opts),
						.btf_custom_path = btf_path };
	struct trace_bpf *skeleton = allocate(1, sizeof(*skeleton));

	if (!trace_bpf__create_skeleton(skeleton)) {
		struct bpf_object_skeleton *object = skeleton->skeleton;

		if (variant == VARIANT_FULL)
			object->data = trace_full_bpf__elf_bytes(&object->data_sz);
		else if (variant == VARIANT_RECORD)
			object->data = trace_record_bpf__elf_bytes(&object->data_sz);
		else if (variant == VARIANT_PATHS)
			object->data = trace_paths_bpf__elf_bytes(&object->data_sz);
		if (!bpf_object__open_skeleton(object, &options))
			return skeleton;
	}
	trace_bpf__destroy(skeleton);
	return NULL;
}

static int create_array(const struct bpf_map *map)
{
	struct bpf_map_create_opts options = { .sz = OPTIONS_SIZE(bpf_map_create_opts),
					       .map_flags = BPF_F_MMAPABLE };

	return bpf_map_create(BPF_MAP_TYPE_ARRAY, bpf_map__name(map), sizeof(u32),
			      bpf_map__value_size(map), bpf_map__max_entries(map), &options);
}

/* Without a descriptor, libbpf tries again and reports why. No other thread may look up maps. */
static void adopt_array(struct bpf_map *map, int fd)
{
	if (fd >= 0) {
		bpf_map__reuse_fd(map, fd);
		close(fd);
	}
}

struct early_array {
	struct bpf_map *map;
	int fd;
};

/* Clearing the rings' memory is a third of the start, so it goes on beside the other work. */
static void *create_array_aside(void *context)
{
	struct early_array *array = context;

	array->fd = create_array(array->map);
	return NULL;
}

/* The hook tells of CPUs that come online, if any source cares. */
static void configure_hotplug(struct kernel *kernel)
{
	const struct btf *types = kernel->types.kernel;
	struct settings *settings = &kernel->settings;
	bool wanted = false;

	FOR_EACH_SOURCE (source, kernel->backend.options, bpf, renew_cpu)
		wanted = true;
	if (!wanted)
		return;
	settings->perf_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_PERF_ONLINE");
	settings->last_hotplug_step = enum_value(types, "cpuhp_state", "CPUHP_AP_ACTIVE");
	if (settings->perf_hotplug_step)
		kernel_request(kernel, "on_hotplug_step");
}

static bool configure_for_kernel(struct kernel *kernel, struct error *error)
{
	const struct capture_options *options = kernel->backend.options;
	struct trace_bpf *skeleton = kernel->skeleton;
	struct kernel_types *types = &kernel->types;
	struct settings *settings = &kernel->settings;

	if (!kernel_types_fill(types, options->btf, bpf_object__btf(skeleton->obj), error))
		return false;
	settings->points.may_pin = types->functions[KERNEL_FUNCTION(CALL_PREEMPT_DISABLE)];
	settings->reads_directly =
		allows_direct_reads(types->functions[KERNEL_FUNCTION(CALL_READ_ONLY_CAST)]);
	choose_uring_hooks(skeleton, settings, types,
			   options->program->traces_uring && !settings->counts_only);
	FOR_EACH_SOURCE (source, options, bpf, configure) {
		if (!source->bpf->configure(source, kernel, error))
			return false;
	}
	configure_hotplug(kernel);
	configure_running_calls(kernel);
	bpf_map__set_value_size(skeleton->maps.task_rings, task_ring_stride(settings));
	adopt_array(skeleton->maps.task_rings, create_array(skeleton->maps.task_rings));
	adopt_array(skeleton->maps.threads, create_array(skeleton->maps.threads));
	return true;
}

static bool load(struct kernel *kernel, int variant, struct error *error)
{
	const struct capture_options *options = kernel->backend.options;
	struct settings *settings = &kernel->settings;
	struct trace_bpf *skeleton = kernel->skeleton;
	pthread_t helper;

	kernel->cpu_count = possible_cpu_count();
	if (!kernel->cpu_count)
		return kernel_refused(kernel, error, "create BPF maps");
	choose_ring_count(settings, online_cpu_count(), kernel->cpu_count);
	choose_sizes(settings, options);
	configure(skeleton, settings, options->program, kernel->cpu_count);

	struct early_array call_rings = { skeleton->maps.call_rings, -1 };
	bool helped = !pthread_create(&helper, NULL, create_array_aside, &call_rings);
	bool configured = configure_for_kernel(kernel, error);

	if (helped)
		pthread_join(helper, NULL);
	adopt_array(call_rings.map, call_rings.fd);
	if (!configured)
		return false;
	hooks_configure(kernel->hooks);
	assert(variant_for(settings) <= variant);
	memcpy(&skeleton->rodata->settings, settings, sizeof(*settings));
	return (!trace_bpf__load(skeleton) &&
		hooks_load(kernel->hooks, skeleton->bss->copy_states)) ||
	       kernel_refused(kernel, error, "load the BPF programs");
}

bool load_programs(struct kernel *kernel, struct error *error)
{
	kernel->obstacle = btf_obstacle();
	if (kernel->obstacle.cause)
		return FAIL(error, "%s; %s", kernel->obstacle.cause, kernel->obstacle.remedy);
	if (!choose_settings(&kernel->settings, kernel->backend.options, error))
		return false;

	int variant = variant_for(&kernel->settings);

	kernel->hooks = hooks_new(kernel);
	kernel->skeleton = open_variant(variant, kernel_types_open(&kernel->types));
	kernel->object = kernel->skeleton ? kernel->skeleton->obj : NULL;

	bool ok = kernel->skeleton ? load(kernel, variant, error)
				   : bpf_refused(error, "open the BPF programs");

	kernel_types_close(&kernel->types);
	return ok;
}
