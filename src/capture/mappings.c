#include "capture/mappings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>

#include "capture/kernel/features.h"
#include "capture/kernel/kernel.h"
#include "capture/kernel/libbpf_options.h"
#include "capture/kernel/perf_links.h"
#include "capture/process/proc.h"
#include "event/descriptor_path.h"

void mappings_configure(struct bpf_object *object)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "mappings"),
				 MAPPING_RING_SIZE);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "frame_hints"), HINT_COUNT);
	request_program(object, "on_new_image");
	request_program(object, "on_new_mapping");
	request_program(object, "keep_hint");
}

static int take_mapping(void *context, void *data, size_t size)
{
	struct mappings *mappings = context;
	const struct mapping_record *mapping = data;

	mappings->path.size = 0;
	if (mapping->path_size)
		join_components(&mappings->path, (const char *)(mapping + 1), mapping->path_size);
	code_files_add(mappings->files, *mapping, buffer_text(&mappings->path), mappings->batch);
	return 0;
}

static void add_running_process(struct mappings *mappings, pid_t pid, struct buffer *batch)
{
	code_files_add_new_image(mappings->files, pid, batch);
	code_files_scan(mappings->files, pid, 0, UINT64_MAX, batch);
}

bool mappings_start(struct mappings *mappings, struct kernel *kernel, const struct targets *targets,
		    struct buffer *batch, struct error *error)
{
	size_t count = 0;
	pid_t *all = targets->scope == SCOPE_ALL ? proc_list("/proc", &count) : NULL;

	mappings->files = code_files_new();
	if (targets->command)
		add_running_process(mappings, targets->command, batch);
	for (size_t i = 0; i < targets->pid_count; i++)
		add_running_process(mappings, proc_process_of(targets->pids[i]), batch);
	for (size_t i = 0; i < count; i++)
		add_running_process(mappings, all[i], batch);
	free(all);
	if (!kernel->object)
		return true;
	mappings->hint_keeper = program_descriptor(kernel->object, "keep_hint");
	mappings->ring =
		ring_buffer__new(bpf_object__find_map_fd_by_name(kernel->object, "mappings"),
				 take_mapping, mappings, NULL);
	return mappings->ring || bpf_refused(error, "map the ring of mappings");
}

void mappings_poll(struct mappings *mappings, struct buffer *batch)
{
	mappings->batch = batch;
	if (mappings->ring)
		ring_buffer__consume(mappings->ring);
}

void mappings_give_hint(struct mappings *mappings, const struct hint_key *key,
			const struct frame_hint *hint)
{
	struct given_hint given = { *key, *hint };
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts),
					 .ctx_in = &given,
					 .ctx_size_in = sizeof(given) };

	if (mappings->ring)
		bpf_prog_test_run_opts(mappings->hint_keeper, &run);
}

void mappings_free(struct mappings *mappings)
{
	ring_buffer__free(mappings->ring);
	if (mappings->files)
		code_files_free(mappings->files);
	buffer_free(&mappings->path);
}
