#include "capture/marks/mark_search.h"

#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/kernel/kernel.h"
#include "capture/marks/mark_modules.h"
#include "capture/process/proc.h"

struct search {
	struct mark_buffers *buffers;
	struct mark_state *state;
	struct id_map seen;
	struct id_map plain_files;
};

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
	if (!pid || id_map_find(&search->seen, pid))
		return;
	id_map_put(&search->seen, pid, search);

	if (!search->state->watches_writes && has_trace_marker_open(pid))
		search->state->watches_writes = true;

	enum marks_found found = enable_marks(pid, &search->plain_files);

	if (found > MARKS_ENABLED)
		mark_buffers_complain(search->buffers, pid, marks_advice(found));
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

/* Without `threads`, all are. */
static void visit_traced(struct search *search, const u8 *threads)
{
	size_t count;
	pid_t *pids = proc_list("/proc", &count);

	for (size_t i = 0; i < count; i++) {
		if (!threads || threads[thread_index(pids[i])] & THREAD_TRACED)
			visit(search, pids[i]);
	}
	free(pids);
}

/* A child that was forked before its parent was reached has marks off too, so it looks twice. */
void find_running_marks(struct mark_buffers *buffers, struct mark_state *state, const u8 *threads,
			const struct targets *targets)
{
	struct search search = { buffers, state };

	if (targets->command && has_trace_marker_open(targets->command))
		state->watches_writes = true;
	for (size_t i = 0; i < targets->pid_count; i++)
		visit(&search, proc_process_of(targets->pids[i]));
	for (int round = 0; round < 2; round++) {
		if (targets->scope == SCOPE_CGROUP)
			visit_cgroup(&search, targets->cgroup);
		else if (targets->scope == SCOPE_ALL)
			visit_traced(&search, NULL);
		else if (threads && targets->pid_count && targets->follow == FOLLOW_ALL)
			visit_traced(&search, threads);
	}
	id_map_free(&search.seen);
	id_map_free(&search.plain_files);
}
