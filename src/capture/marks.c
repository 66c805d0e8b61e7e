#include "capture/marks.h"

#include <bpf/libbpf.h>

#include <fts.h>
#include <stdlib.h>

#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel.h"
#include "capture/kernel_features.h"
#include "capture/mark_buffers.h"
#include "capture/mark_calls.h"
#include "capture/mark_modules.h"
#include "capture/marker_file.h"
#include "capture/proc.h"
#include "trace.skel.h"

/* Marks come many times faster than calls. Only the pages that are needed get used. */
#define BUFFER_PER_RING 16

struct marks {
	struct source source;
	u64 buffer_limit;
	struct marker_file marker;
	char *assignment;
	struct mark_state *state;
	struct ring_buffer *requests;
	struct mark_buffers *buffers;
	struct mark_calls calls;
};

/* The processes that were running already. */
struct search {
	struct marks *marks;
	struct id_map seen;
	struct id_map plain_files;
};

static struct marks *marks_of(struct source *source)
{
	return container_of(source, struct marks, source);
}

static bool configure(struct source *source, struct bpf_object *object, const struct btf *types,
		      struct settings *settings, struct error *error)
{
	const struct marker_file *marker = &marks_of(source)->marker;

	settings->marks = (struct mark_settings){ marker->inode, marker->device };
	return true;
}

static bool has_trace_marker_open(pid_t pid)
{
	char *folder = format_string("/proc/%d/fd", pid), path[64], target[256];
	size_t count;
	/* The list leaves out standard input. */
	pid_t *descriptors = proc_list(folder, &count);
	bool found = false;

	for (size_t i = 0; i <= count && !found; i++) {
		snprintf(path, sizeof(path), "%s/%d", folder, i < count ? descriptors[i] : 0);

		ssize_t size = readlink(path, target, sizeof(target));

		found = size > 0 && memmem(target, size, "/trace_marker", strlen("/trace_marker"));
	}
	free(descriptors);
	free(folder);
	return found;
}

static void visit(struct search *search, pid_t pid)
{
	struct marks *marks = search->marks;

	if (!pid || id_map_find(&search->seen, pid))
		return;
	id_map_put(&search->seen, pid, search);

	if (!marks->state->watches_writes && has_trace_marker_open(pid))
		marks->state->watches_writes = true;

	enum marks_found found = enable_marks(pid, &search->plain_files);

	if (found > MARKS_ENABLED)
		mark_buffers_complain(marks->buffers, pid,
				      found == MARKS_TAKEN ? MARKS_TAKEN_ADVICE
							   : MARKS_VERSION_ADVICE);
}

static void visit_cgroup(struct search *search, const char *name)
{
	int folder = open_cgroup(name);
	char *root = format_string("/proc/self/fd/%d/", folder), *line = NULL;
	FTS *tree = folder < 0 ? NULL
			       : fts_open((char *[]){ root, NULL },
					  FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	size_t capacity;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		FILE *members = strcmp(entry->fts_name, "cgroup.procs")
					? NULL
					: fopen(entry->fts_path, "re");

		while (members && getline(&line, &capacity, members) > 0)
			visit(search, (pid_t)strtol(line, NULL, 10));
		if (members)
			fclose(members);
	}
	if (tree)
		fts_close(tree);
	if (folder >= 0)
		close(folder);
	free(line);
	free(root);
}

static void visit_traced(struct search *search, const struct kernel *kernel)
{
	size_t count;
	pid_t *pids = proc_list("/proc", &count);

	for (size_t i = 0; i < count; i++) {
		if (kernel->settings.scope == SCOPE_ALL ||
		    kernel->threads[thread_index(pids[i])] & THREAD_TRACED)
			visit(search, pids[i]);
	}
	free(pids);
}

/* A child that was forked before its parent was reached has marks off too, so it looks twice. */
static void visit_running(struct marks *marks, const struct kernel *kernel,
			  const struct targets *targets)
{
	struct search search = { marks };

	for (size_t i = 0; i < targets->pid_count; i++)
		visit(&search, proc_process_of(targets->pids[i]));
	for (int round = 0; round < 2; round++) {
		if (targets->scope == SCOPE_CGROUP)
			visit_cgroup(&search, targets->cgroup);
		else if (targets->scope == SCOPE_ALL ||
			 (targets->pid_count && targets->follow == FOLLOW_ALL))
			visit_traced(&search, kernel);
	}
	id_map_free(&search.seen);
	id_map_free(&search.plain_files);
}

static int take_request(void *context, void *request, size_t size)
{
	mark_buffers_answer(context, request);
	return 0;
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	struct marks *marks = marks_of(source);

	marks->state = &kernel->skeleton->bss->mark_state;
	marks->calls.cold_files = bpf_map__fd(kernel->skeleton->maps.cold_files);
	marks->buffers = mark_buffers_new(marks->state, marks->buffer_limit);
	marks->requests = ring_buffer__new(bpf_map__fd(kernel->skeleton->maps.mark_requests),
					   take_request, marks->buffers, NULL);
	if (!marks->requests)
		return bpf_refused(error, "map the ring for marks");
	APPEND(kernel->rings, kernel->ring_count,
	       ((struct ring_view){ .feeder = mark_buffers_feeder(marks->buffers) }));

	if (targets->command && has_trace_marker_open(targets->command))
		marks->state->watches_writes = true;
	visit_running(marks, kernel, targets);
	return true;
}

static void poll_marks(struct source *source, u64 now, struct buffer *batch)
{
	struct marks *marks = marks_of(source);

	source->is_busy =
		ring_buffer__consume(marks->requests) > 0 || mark_buffers_are_busy(marks->buffers);
	mark_buffers_sweep(marks->buffers, now);
	if (marks->state->marker_written) {
		marks->state->marker_written = false;
		marker_file_empty(&marks->marker);
	}
}

static void stop(struct source *source)
{
	if (marks_of(source)->buffers)
		mark_buffers_stop(marks_of(source)->buffers);
}

static void refine(struct source *source, struct buffer *batch)
{
	struct marks *marks = marks_of(source);

	if (marks->state->has_calls)
		mark_calls_refine(&marks->calls, batch);
}

static bool check(struct source *source, struct error *error)
{
	return mark_buffers_check(marks_of(source)->buffers, error);
}

static void free_marks(struct source *source)
{
	struct marks *marks = marks_of(source);

	ring_buffer__free(marks->requests);
	mark_buffers_free(marks->buffers);
	mark_calls_free(&marks->calls);
	marker_file_remove(&marks->marker);
	free(marks->assignment);
	free(marks);
}

struct source *mark_source_new(u32 ring_size, char **marker, struct error *error)
{
	struct marks *marks = allocate(1, sizeof(*marks));

	marks->source = (struct source){ .configure = configure,
					 .start = start,
					 .poll = poll_marks,
					 .stop = stop,
					 .refine = refine,
					 .check = check,
					 .free = free_marks };
	marks->buffer_limit = (u64)(ring_size ?: UINT32_MAX) * BUFFER_PER_RING;
	if (marker && !marker_file_create(&marks->marker, error)) {
		free(marks);
		return NULL;
	}
	if (marker)
		*marker = marks->assignment = format_string("SPOOR_MARKER=%s", marks->marker.path);
	return &marks->source;
}
