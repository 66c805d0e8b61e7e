#include <bpf/libbpf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/images/bare_process.h"
#include "capture/images/images_state.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"

#define NOTICE_RING_SIZE (1U << 20)
#define HOLD_LIMIT 4096
#define KNOWN_FILE_LIMIT 8192
#define LOOKS_AT_START 3

static struct images *images_in(struct source *source)
{
	return container_of(source, struct images, source);
}

static void configure_notices(struct kernel *kernel)
{
	const struct settings *settings = &kernel->settings;

	kernel_request(kernel, "note_answerer");
	if (settings->scope != SCOPE_ALL)
		kernel_request(kernel, "notice_fork");
	if (settings->scope == SCOPE_CGROUP)
		kernel_request(kernel, "notice_cgroup_join");
	if (settings->may_fault)
		bpf_program__set_flags(bpf_object__find_program_by_name(kernel->object, HOLD_HOOK),
				       BPF_F_SLEEPABLE);
	kernel_size_map(kernel, "watcher_notices", NOTICE_RING_SIZE);
	kernel_size_map(kernel, "holds", HOLD_LIMIT);
	kernel_size_map(kernel, "known_files", KNOWN_FILE_LIMIT);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct images *images = images_in(source);

	images->settings.has_bare_process =
		images->settings.sends_notices && kernel->settings.may_fault &&
		!kernel->settings.hooks_preemptible &&
		kernel->types.functions[KERNEL_FUNCTION(CALL_TASK_FROM_PID)];
	kernel->settings.images = images->settings;
	if (images->settings.has_bare_process)
		kernel_request(kernel, "note_bare_process");
	kernel_request(kernel, "on_new_image");
	kernel_request(kernel, HOLD_HOOK);
	kernel_request(kernel, "identify_file");
	if (images->settings.records_mappings)
		mapping_stream_configure(kernel);
	if (images->settings.sends_notices)
		configure_notices(kernel);
	return true;
}

static bool start_with_hooks(struct source *source, struct kernel *kernel, struct error *error)
{
	struct images *images = images_in(source);
	struct image_control *control = kernel_map_array(kernel, "image_control");

	images->kernel = kernel;
	images->identifier =
		(struct file_identifier){ control, kernel_program(kernel, "identify_file") };
	images->pauser = (struct pauser){ control, kernel_map(kernel, "holds") };
	images->notices = (struct notices){ .answer = answer_notice, images };
	return (control &&
		(!images->settings.sends_notices ||
		 notices_open(&images->notices, kernel, control, CHANNEL_WATCHER)) &&
		(!images->settings.records_mappings ||
		 mapping_stream_open_ring(&images->stream, kernel))) ||
	       bpf_refused(error, "watch what the targets map");
}

static bool start_with_tracer(struct source *source, struct tracer_descriptors *kept,
			      struct error *error)
{
	return mapping_stream_open_sockets(&images_in(source)->stream, kept) ||
	       lacks_resources(error, "watch what the targets map");
}

/* All but the command, which is still a copy of spoor. */
static struct thread_list running_targets(const struct targets *targets)
{
	struct thread_list running = { 0 };

	if (targets->scope == SCOPE_THREADS && !targets->pid_count)
		return running;
	FOR_EACH_ID (pid, target_processes(targets)) {
		if (pid != targets->command)
			APPEND(running.tids, running.count, pid);
	}
	return running;
}

static void start(struct source *source, const struct targets *targets, struct buffer *batch)
{
	struct images *images = images_in(source);

	images->targets = targets;
	if (!images->settings.records_mappings)
		return;
	FOR_EACH_ID (pid, running_targets(targets))
		mapping_stream_add_process(&images->stream, pid, batch);
	if (targets->command)
		mapping_stream_add_process(&images->stream, targets->command, batch);
}

/* Returns false if there was none to look at. */
static bool look_at_new_targets(struct images *images, struct hash_map *found,
				struct hash_map *done)
{
	bool any = false;

	FOR_EACH_ID (pid, running_targets(images->targets)) {
		if (hash_map_find(done, pid))
			continue;

		struct process_images process = process_images_of(pid);

		FOR_EACH_SUBSCRIBER (images, subscriber, process_found) {
			if (!hash_map_find(found, pid))
				subscriber->process_found(subscriber, &process);
		}
		if (process.count)
			hash_map_put(found, pid, images);
		if (images->settings.sends_notices ? look_at_files(images, &process)
						   : process.count)
			hash_map_put(done, pid, images);
		process_images_free(&process);
		any = true;
	}
	return any;
}

/*
 * It looks again for children that were forked before their parents were reached, and for files
 * that were out of reach, as the thread that led to them had ended.
 */
static bool arm(struct source *source, struct error *error)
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
	FOR_EACH_SUBSCRIBER (images, subscriber, ready)
		ok = ok && subscriber->ready(subscriber, error);
	return ok && (!images->settings.sends_notices || start_watcher(images) ||
		      bpf_refused(error, "watch for new libraries"));
}

static void poll_images(struct source *source, u64 now, struct buffer *batch)
{
	struct images *images = images_in(source);

	if (images->settings.records_mappings)
		mapping_stream_poll(&images->stream, now, batch);
	watch_watcher(images, now);
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	mapping_stream_watch(&images_in(source)->stream, stop, records);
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

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, start_with_hooks,
					    .leave = stop };
static const struct ptrace_steps ptrace_steps = { start_with_tracer, watch,
						  mapping_stream_wants_call };
static const struct reader_steps reader_steps = { start, arm };
static const struct drainer_steps drainer_steps = { .poll = poll_images, .stop = stop };

struct images *images_of(struct capture_options *options)
{
	for (size_t i = 0; i < options->source_count; i++) {
		if (options->sources[i]->free == free_images)
			return images_in(options->sources[i]);
	}

	struct images *images = allocate(1, sizeof(*images));

	images->source = (struct source){ .reader = &reader_steps, &drainer_steps, free_images };
	APPEND(options->sources, options->source_count, &images->source);
	return images;
}

void images_subscribe(struct images *images, struct image_subscriber *subscriber)
{
	APPEND(images->subscribers, images->subscriber_count, subscriber);
	if (subscriber->file_found) {
		images->settings.sends_notices = true;
		images->source.bpf = &bpf_steps;
	}
}

void images_record_mappings(struct images *images)
{
	images->settings.records_mappings = true;
	images->source.bpf = &bpf_steps;
	images->source.ptrace = &ptrace_steps;
	images->stream.files = images->stream.files ?: code_files_new(&images->identifier);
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

void images_expect_many_holds(struct images *images)
{
	if (images->settings.has_bare_process && !images->bare_process)
		images->bare_process =
			bare_process_start(kernel_program(images->kernel, "note_bare_process"));
}

void images_choose_notices(struct images *images, u32 wanted, u32 held)
{
	images->wanted = wanted;
	images->held = held;
	apply_notice_choice(images);
}
