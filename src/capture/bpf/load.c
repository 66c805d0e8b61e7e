#include "capture/bpf/load.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/cpus.h"
#include "capture/bpf/features.h"
#include "capture/bpf/hotplug.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/bpf/types.h"
#include "trace.skel.h"
#include "trace_full.skel.h"
#include "trace_paths.skel.h"
#include "trace_record.skel.h"

#define KB (1U << 10)
#define MB (1U << 20)
#define EXEC_CALLER_LIMIT 1024

/* Beyond these, CPUs share rings. Each takes up to 4 MB by default, and with points up to 8. */
#define RING_LIMIT 64
#define RING_LIMIT_IF_FULL 40
#define FEW_CPUS 8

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
		bpf_map__set_max_entries(skeleton->maps.totals,
					 call_totals_index(MACHINE_ABI_COUNT, 0, false));
	if (settings->times_calls)
		bpf_map__set_max_entries(skeleton->maps.timings, STORED_THREAD_LIMIT);
	if (settings->pid_level)
		bpf_map__set_max_entries(skeleton->maps.exec_callers, EXEC_CALLER_LIMIT);
	if (settings->may_fault) {
		bpf_program__set_flags(skeleton->progs.on_call_entry, BPF_F_SLEEPABLE);
		bpf_program__set_flags(skeleton->progs.on_call_exit, BPF_F_SLEEPABLE);
	}
	bpf_program__set_autoload(skeleton->progs.on_switch, settings->measures_cpu_time);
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

static bool configure_for_kernel(struct trace_bpf *skeleton, struct kernel_types *types,
				 struct settings *settings, const struct capture_options *options,
				 struct error *error)
{
	if (!kernel_types_fill(types, options->btf, bpf_object__btf(skeleton->obj), error))
		return false;
	settings->points.may_pin = types->preempt_disable;
	settings->reads_directly = allows_direct_reads(types->read_only_cast);
	choose_uring_hooks(skeleton, settings, types,
			   options->program->traces_uring && !settings->counts_only);
	for (size_t i = 0; i < options->source_count; i++) {
		struct source *source = options->sources[i];

		if (source->configure &&
		    !source->configure(source, skeleton->obj, types, settings, error))
			return false;
	}
	hotplug_configure(skeleton->obj, types->kernel, settings, options);
	bpf_map__set_value_size(skeleton->maps.task_rings, task_ring_stride(settings));
	adopt_array(skeleton->maps.task_rings, create_array(skeleton->maps.task_rings));
	adopt_array(skeleton->maps.threads, create_array(skeleton->maps.threads));
	return true;
}

static bool load(struct kernel *kernel, struct kernel_types *types, struct settings *settings,
		 const struct capture_options *options, struct error *error)
{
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
	bool configured = configure_for_kernel(skeleton, types, settings, options, error);

	if (helped)
		pthread_join(helper, NULL);
	adopt_array(call_rings.map, call_rings.fd);
	if (!configured)
		return false;
	hooks_configure(kernel->hooks, skeleton->obj, settings);
	memcpy(&skeleton->rodata->settings, settings, sizeof(*settings));
	return (!trace_bpf__load(skeleton) &&
		hooks_load(kernel->hooks, skeleton->obj, skeleton->bss->copy_states)) ||
	       kernel_refused(kernel, error, "load the BPF programs");
}

bool load_programs(struct kernel *kernel, struct settings *settings,
		   const struct capture_options *options, struct error *error)
{
	struct kernel_types types = { 0 };

	kernel->hooks = hooks_new(&types);
	kernel->skeleton = open_variant(variant_for(settings), kernel_types_open(&types));

	bool ok = kernel->skeleton ? load(kernel, &types, settings, options, error)
				   : bpf_refused(error, "open the BPF programs");

	kernel_types_close(&types);
	return ok;
}
