#include <bpf/libbpf.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/perf_links.h"
#include "capture/images/bare_process.h"
#include "capture/images/images_state.h"
#include "capture/images/target_threads.h"
#include "capture/process/proc.h"

#define NOTICE_RING_SIZE (1U << 20)
#define HOLD_LIMIT 4096
#define KNOWN_FILE_LIMIT 8192
#define LOOKS_AT_START 3

static struct images *images_in(struct source *source)
{
	return container_of(source, struct images, source);
}

static void size_map(struct bpf_object *object, const char *name, u32 size)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, name), size);
}

static void configure_notices(struct bpf_object *object, const struct settings *settings)
{
	request_program(object, "note_answerer");
	if (settings->scope != SCOPE_ALL)
		request_program(object, "notice_fork");
	if (settings->scope == SCOPE_CGROUP)
		request_program(object, "notice_cgroup_join");
	if (settings->may_fault)
		bpf_program__set_flags(bpf_object__find_program_by_name(object, HOLD_HOOK),
				       BPF_F_SLEEPABLE);
	size_map(object, "watcher_notices", NOTICE_RING_SIZE);
	size_map(object, "holds", HOLD_LIMIT);
	size_map(object, "known_files", KNOWN_FILE_LIMIT);
}

static bool needs_hooks(const struct images *images)
{
	return images->settings.records_mappings || images->settings.sends_notices;
}

static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	struct images *images = images_in(source);

	images->settings.has_bare_process = images->settings.sends_notices && settings->may_fault &&
					    !settings->hooks_preemptible && types->task_from_pid;
	settings->images = images->settings;
	if (images->settings.has_bare_process)
		request_program(object, "note_bare_process");
	if (!needs_hooks(images))
		return true;
	request_program(object, "on_new_image");
	request_program(object, HOLD_HOOK);
	request_program(object, "identify_file");
	if (images->settings.records_mappings)
		mapping_stream_configure(object);
	if (images->settings.sends_notices)
		configure_notices(object, settings);
	return true;
}

static bool connect_hooks(struct images *images, struct kernel *kernel)
{
	struct bpf_object *object = kernel->object;
	struct image_control *control =
		kernel_map_array(kernel, bpf_object__find_map_by_name(object, "image_control"));

	if (!control)
		return false;
	images->identifier =
		(struct file_identifier){ control, program_descriptor(object, "identify_file") };
	images->known_files = bpf_object__find_map_fd_by_name(object, "known_files");
	images->pauser =
		(struct pauser){ control, bpf_object__find_map_fd_by_name(object, "holds") };
	images->notices = (struct notices){ .answer = answer_notice, images };
	return !images->settings.sends_notices ||
	       notices_open(&images->notices, kernel, control, CHANNEL_WATCHER);
}

pid_t *images_target_threads(const struct images *images, size_t *count)
{
	struct thread_list threads = target_threads(images->kernel, images->targets.cgroup);

	*count = threads.count;
	return threads.tids;
}

/* That saves asking each for its process. */
static void add_threads(struct hash_map *listed, pid_t pid)
{
	char *folder = format_string("/proc/%d/task", pid);
	size_t count;
	pid_t *tids = proc_list(folder, &count);

	for (size_t i = 0; i < count; i++)
		hash_map_put(listed, tids[i], listed);
	free(tids);
	free(folder);
}

pid_t *images_target_processes(const struct images *images, size_t *count)
{
	const struct targets *targets = &images->targets;
	pid_t *pids = images->kernel->threads ? images_target_threads(images, count) : NULL;
	struct hash_map listed = { 0 };
	size_t kept = 0;

	if (!images->kernel->threads)
		*count = 0;
	for (size_t i = 0; !images->kernel->threads && i < targets->pid_count; i++)
		APPEND(pids, *count, targets->pids[i]);
	for (size_t i = 0; i < *count; i++) {
		if (hash_map_find(&listed, pids[i]))
			continue;

		pid_t pid = targets->scope == SCOPE_ALL ? pids[i] : proc_process_of(pids[i]);

		if (!pid || pid == getpid() || hash_map_find(&listed, pid))
			continue;
		hash_map_put(&listed, pid, pids);
		if (targets->scope != SCOPE_ALL)
			add_threads(&listed, pid);
		pids[kept++] = pid;
	}
	hash_map_free(&listed);
	*count = kept;
	return pids;
}

/* All but the command, which is still a copy of spoor. */
static pid_t *running_targets(const struct images *images, size_t *count)
{
	const struct targets *targets = &images->targets;

	*count = 0;
	if (targets->scope == SCOPE_THREADS && !targets->pid_count)
		return NULL;

	pid_t *pids = images_target_processes(images, count);

	for (size_t i = *count; i--;) {
		if (pids[i] == targets->command)
			pids[i] = pids[--*count];
	}
	return pids;
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	struct images *images = images_in(source);
	bool records = images->settings.records_mappings;
	size_t count = 0;

	images->kernel = kernel;
	images->targets = *targets;
	if ((kernel->object && needs_hooks(images) && !connect_hooks(images, kernel)) ||
	    (records && !mapping_stream_open(&images->stream, kernel, &images->identifier)))
		return bpf_refused(error, "watch what the targets map");

	if (records && !kernel->object)
		source->tracer_descriptor = images->stream.sockets[TRACER_END];

	pid_t *pids = records ? running_targets(images, &count) : NULL;

	if (records && targets->command)
		APPEND(pids, count, targets->command);
	for (size_t i = 0; i < count; i++)
		mapping_stream_add_process(&images->stream, pids[i], batch);
	free(pids);
	return true;
}

/* Returns false if there was none to look at. */
static bool look_at_new_targets(struct images *images, struct hash_map *found,
				struct hash_map *done)
{
	size_t count;
	pid_t *pids = running_targets(images, &count);
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (hash_map_find(done, pids[i]))
			continue;

		struct process_images process = process_images_of(pids[i]);

		FOR_EACH_SUBSCRIBER(images, subscriber, process_found)
		{
			if (!hash_map_find(found, pids[i]))
				subscriber->process_found(subscriber, &process);
		}
		if (process.count)
			hash_map_put(found, pids[i], images);
		if (images->settings.sends_notices ? look_at_files(images, &process)
						   : process.count)
			hash_map_put(done, pids[i], images);
		process_images_free(&process);
		any = true;
	}
	free(pids);
	return any;
}

/*
 * It looks again for children that were forked before their parents were reached, and for files
 * that were out of reach, as the thread that led to them had ended.
 */
static bool arm(struct source *source, struct kernel *kernel, const struct targets *targets,
		struct error *error)
{
	struct images *images = images_in(source);
	struct hash_map found = { 0 }, done = { 0 };
	bool ok = true;

	if (images->settings.sends_notices) {
		notices_take_over(&images->notices);
		apply_notice_choice(images);
	}
	for (int round = 0; round < LOOKS_AT_START && images->subscriber_count &&
			    look_at_new_targets(images, &found, &done);
	     round++)
		continue;
	hash_map_free(&found);
	hash_map_free(&done);
	FOR_EACH_SUBSCRIBER(images, subscriber, ready)
	ok = ok && subscriber->ready(subscriber, error);
	return ok && (!images->settings.sends_notices || start_watcher(images) ||
		      bpf_refused(error, "watch for new libraries"));
}

static void poll_images(struct source *source, u64 now, struct buffer *batch)
{
	struct images *images = images_in(source);

	if (images->stream.files)
		mapping_stream_poll(&images->stream, now, batch);
	watch_watcher(images, now);
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	if (images_in(source)->stream.files)
		mapping_stream_watch(&images_in(source)->stream, stop, records);
}

static bool wants_call(struct source *source, u32 abi, u32 slot)
{
	return images_in(source)->settings.records_mappings && mapping_stream_wants_call(abi, slot);
}

static void stop(struct source *source)
{
	struct images *images = images_in(source);

	stop_watcher(images);
	bare_process_stop(images->bare_process);
	images->bare_process = 0;
}

static void free_images(struct source *source)
{
	struct images *images = images_in(source);

	mapping_stream_close(&images->stream);
	notices_close(&images->notices);
	hash_map_free(&images->seen_files);
	buffer_free(&images->path);
	free(images->subscribers);
	free(images);
}

struct images *images_of(struct capture_options *options)
{
	for (size_t i = 0; i < options->source_count; i++) {
		if (options->sources[i]->free == free_images)
			return images_in(options->sources[i]);
	}

	struct images *images = allocate(1, sizeof(*images));

	images->source = (struct source){ .configure = configure,
					  .start = start,
					  .arm = arm,
					  .poll = poll_images,
					  .leave = stop,
					  .stop = stop,
					  .watch = watch,
					  .wants_call = wants_call,
					  .free = free_images };
	APPEND(options->sources, options->source_count, &images->source);
	return images;
}

void images_subscribe(struct images *images, struct image_subscriber *subscriber)
{
	APPEND(images->subscribers, images->subscriber_count, subscriber);
	if (subscriber->file_found) {
		images->settings.sends_notices = true;
		images->source.variant = VARIANT_FULL;
	}
}

void images_record_mappings(struct images *images)
{
	images->settings.records_mappings = true;
	images->source.variant = VARIANT_FULL;
}

void images_scan(struct images *images, pid_t pid, u64 start, u64 end, struct buffer *records)
{
	mapping_stream_scan(&images->stream, pid, start, end, records);
}

void images_release(struct images *images, int fd)
{
	code_files_release(images->stream.files, fd);
}

const struct file_identifier *images_identifier(const struct images *images)
{
	return &images->identifier;
}

struct image_control *images_control(const struct images *images)
{
	return images->identifier.control;
}

bool images_hold_after_calls(const struct images *images)
{
	return images->kernel->settings.may_fault;
}

/* Until the watcher runs, a hold would last as long as the start. */
void apply_notice_choice(struct images *images)
{
	struct image_control *control = images_control(images);
	u32 held = images_hold_after_calls(images) ? images->held | OTHER_NOTICES
						   : 1U << NOTICE_CODE | 1U << NOTICE_CALLER;

	control->wanted = (control->wanted & ~PROCESS_NOTICES) | images->wanted | OTHER_NOTICES;
	control->held = (control->held & ~PROCESS_NOTICES) | (images->holds_threads ? held : 0);
}

void images_expect_many_holds(struct images *images)
{
	if (images->settings.has_bare_process && !images->bare_process)
		images->bare_process = bare_process_start(
			program_descriptor(images->kernel->object, "note_bare_process"));
}

void images_choose_notices(struct images *images, u32 wanted, u32 held)
{
	images->wanted = wanted;
	images->held = held;
	apply_notice_choice(images);
}
