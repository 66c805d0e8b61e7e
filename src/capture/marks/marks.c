#include "capture/marks/marks.h"

#include <bpf/libbpf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/bpf/kernel.h"
#include "capture/images/images_state.h"
#include "capture/marks/mark_buffers.h"
#include "capture/marks/mark_calls.h"
#include "capture/marks/mark_losses.h"
#include "capture/marks/mark_modules.h"
#include "capture/marks/marker_file.h"
#include "capture/process/own_tasks.h"
#include "capture/ptrace/mark_watch.h"
#include "trace.skel.h"

/* For version 1 of the header. Only the pages that are needed get used. */
#define BUFFER_PER_RING 16
#define LOSS_CHECK_PERIOD (100 * NS_PER_MS)

struct marks {
	struct source source;
	struct image_subscriber subscriber;
	struct hash_map plain_files; /* that have no marks */
	const struct capture_options *options;
	const struct targets *targets;
	struct marker_file marker;
	char *assignment;
	struct mark_state *state;
	bool (*take_requests)(struct marks *marks); /* false if there were none */
	struct ring_buffer *requests;		    /* from the hooks */
	struct mark_watch *watch;		    /* from the tracer */
	struct mark_buffers *buffers;
	struct mark_calls calls;

	int losses;	    /* the hooks' map */
	u64 watermark;	    /* how far the stream has come */
	u64 losses_checked; /* when, or 0 */
	struct hash_map losses_shown;
};

static struct marks *marks_of(struct source *source)
{
	return container_of(source, struct marks, source);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	memcpy(kernel->settings.marks.marker_name, marks_of(source)->marker.name, MARKER_NAME_SIZE);
	return true;
}

static int take_request(void *context, void *request, size_t size)
{
	mark_buffers_answer(((struct marks *)context)->buffers, request);
	return 0;
}

static bool take_from_hooks(struct marks *marks)
{
	return ring_buffer__consume(marks->requests) > 0;
}

static bool start_with_hooks(struct source *source, struct kernel *kernel, struct error *error)
{
	struct marks *marks = marks_of(source);

	marks->state = &kernel->skeleton->bss->mark_state;
	marks->calls.cold_files = kernel_map(kernel, "cold_files");
	marks->losses = kernel_map(kernel, "losses");
	marks->take_requests = take_from_hooks;
	marks->requests =
		ring_buffer__new(kernel_map(kernel, "mark_requests"), take_request, marks, NULL);
	return marks->requests || bpf_refused(error, "map the ring for marks");
}

static bool take_from_tracer(struct marks *marks)
{
	bool any = false;

	for (struct mark_request request; mark_watch_next_request(marks->watch, &request);
	     any = true)
		mark_buffers_answer(marks->buffers, &request);
	return any;
}

static bool start_with_tracer(struct source *source, struct tracer_descriptors *kept,
			      struct error *error)
{
	struct marks *marks = marks_of(source);

	marks->take_requests = take_from_tracer;
	marks->watch =
		mark_watch_new(marks->options->program, &marks->marker, *kept->all, &marks->state);
	return marks->watch || lacks_resources(error, "make the ring for marks");
}

static void start(struct source *source, const struct targets *targets, struct buffer *batch)
{
	struct marks *marks = marks_of(source);

	marks->targets = targets;
	if (targets->command && has_trace_marker_open(targets->command))
		marks->state->watches_writes = true;
	marks->buffers = mark_buffers_new(
		marks->state, (u64)(marks->options->ring_size ?: UINT32_MAX) * BUFFER_PER_RING);
}

static void process_found(struct image_subscriber *subscriber, const struct process_images *process)
{
	struct marks *marks = container_of(subscriber, struct marks, subscriber);
	enum marks_found found = enable_marks(process, &marks->plain_files);

	if (process->count && !marks->state->watches_writes &&
	    has_trace_marker_open(process->items->pid))
		marks->state->watches_writes = true;
	if (found > MARKS_ENABLED)
		mark_buffers_warn(marks->buffers, process->items->pid, marks_advice(found));
}

static bool wants_call(struct source *source, u32 abi, u32 slot)
{
	return marks_of(source)->options->program->calls[abi][slot].mark_role;
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	mark_watch_take_stop(marks_of(source)->watch, stop, records);
}

static void poll_marks(struct source *source, u64 now, struct buffer *batch)
{
	struct marks *marks = marks_of(source);

	source->is_busy = marks->take_requests(marks) || mark_buffers_are_busy(marks->buffers);
	mark_buffers_sweep(marks->buffers, now);
	if (marks->state->has_losses && now - marks->losses_checked > LOSS_CHECK_PERIOD) {
		marks->losses_checked = now;
		marks->state->has_losses = false;
		if (!mark_losses_look(marks->losses, marks->watermark, batch))
			marks->state->has_losses = true;
	}
	if (marks->state->marker_written) {
		marks->state->marker_written = false;
		marker_file_empty(&marks->marker);
	}
}

static void offer(struct source *source, struct merger *merger)
{
	marks_of(source)->watermark = merger_watermark(merger);
	mark_buffers_offer(marks_of(source)->buffers, merger);
}

static void stop(struct source *source)
{
	if (marks_of(source)->buffers)
		mark_buffers_stop(marks_of(source)->buffers);
}

static void refine(struct source *source, struct buffer *batch)
{
	struct marks *marks = marks_of(source);

	if (marks->losses_checked)
		mark_losses_refine(&marks->losses_shown, batch);
	if (marks->state->has_calls)
		mark_calls_refine(&marks->calls, batch);
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct marks *marks = marks_of(source);

	if (last)
		mark_buffers_release(marks->buffers);
	return mark_buffers_check(marks->buffers, error) &&
	       marker_file_check(&marks->marker, last && !marks->targets->run_on,
				 marks->state->marker_written, error);
}

static void free_marks(struct source *source)
{
	struct marks *marks = marks_of(source);

	ring_buffer__free(marks->requests);
	mark_buffers_free(marks->buffers);
	mark_watch_free(marks->watch);
	mark_calls_free(&marks->calls);
	hash_map_free(&marks->losses_shown);
	marker_file_remove(&marks->marker);
	hash_map_free(&marks->plain_files);
	free(marks->assignment);
	free(marks);
}

static const struct bpf_steps bpf_steps = { VARIANT_LEAN, configure, start_with_hooks };
static const struct ptrace_steps ptrace_steps = { start_with_tracer, watch, wants_call };
static const struct reader_steps reader_steps = { start, .refine = refine };
static const struct drainer_steps drainer_steps = { poll_marks, offer, stop, check };

struct source *mark_source_new(const struct capture_options *options, struct images *images,
			       char **marker, struct error *error)
{
	struct marks *marks = allocate(1, sizeof(*marks));

	marks->source = (struct source){ &bpf_steps, &ptrace_steps, &reader_steps, &drainer_steps,
					 free_marks };
	marks->options = options;
	if (marker && !marker_file_create(&marks->marker, error)) {
		free(marks);
		return NULL;
	}
	if (marker)
		*marker = marks->assignment = format_string("SPOOR_MARKER=%s", marks->marker.path);
	marks->subscriber.process_found = process_found;
	images_subscribe(images, &marks->subscriber);
	return &marks->source;
}
