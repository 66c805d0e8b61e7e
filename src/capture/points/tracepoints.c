#include "capture/points/tracepoints.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/perf_links.h"
#include "capture/points/tracefs.h"
#include "capture/process/cleaner.h"
#include "event/tracepoint.h"

#define PROGRAM "on_tracepoint"
#define CALL_PROGRAM "on_any_call"
#define COUNTER "count_skipped"
#define FEW_TRACEPOINTS 2

struct tracepoint {
	char *name;
	u32 id;
	const char *program;
	u32 cookie;
	int event; /* or -1 */
};

struct tracepoints {
	struct source source;
	struct point_engine *engine;
	int tracefs;
	struct tracepoint *all;
	size_t count;
	bool has_strings;
	struct perf_links links;
	struct cleaner cleaner; /* if it has started */
};

static struct tracepoints *tracepoints_of(struct source *source)
{
	return container_of(source, struct tracepoints, source);
}

static void open_event(struct tracepoints *tracepoints, struct tracepoint *tracepoint)
{
	if (tracepoint->event < 0)
		tracepoint->event = perf_links_open_tracepoint(&tracepoints->links, tracepoint->id);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct tracepoints *tracepoints = tracepoints_of(source);

	for (size_t i = 0; i < tracepoints->count; i++)
		kernel_request(kernel, tracepoints->all[i].program);
	/* This member came with the kernel's own count. */
	if (!struct_has_member(kernel->types.kernel, "bpf_link_info", "missed")) {
		kernel->settings.points.nesting_offset =
			cpu_variable_offset(kernel->types.kernel, "bpf_prog_active", NULL);
		kernel_request(kernel, COUNTER);
	}
	/* Without a cleaner, the end only takes longer. */
	if (tracepoints->count > FEW_TRACEPOINTS)
		cleaner_start(&tracepoints->cleaner, NULL);
	/* Events are called in the order of their opening, and spoor's own exit hook unmarks the
	 * thread. */
	for (size_t i = 0; i < tracepoints->count; i++) {
		if (!strcmp(tracepoints->all[i].name, "sched:sched_process_exit"))
			open_event(tracepoints, &tracepoints->all[i]);
	}
	return true;
}

static const char *remedy(int code)
{
	if (code == EMFILE)
		return "name fewer, or raise the limit (ulimit -n)";
	if (code == E2BIG)
		return "too many BPF programs are on it";
	return code == EACCES || code == EPERM ? perf_permission_remedy()
					       : "the kernel allows no BPF program there";
}

static void start(struct source *source, const struct targets *targets, struct buffer *batch)
{
	if (tracepoints_of(source)->has_strings)
		tracefs_add_strings(tracepoints_of(source)->tracefs, batch);
}

static bool arm(struct source *source, struct kernel *kernel, struct error *error)
{
	struct tracepoints *tracepoints = tracepoints_of(source);
	int counter = kernel_program(kernel, COUNTER);

	for (struct tracepoint *next = tracepoints->all;
	     next < tracepoints->all + tracepoints->count; next++) {
		open_event(tracepoints, next);
		if (!perf_links_attach(&tracepoints->links, next->event,
				       kernel_program(kernel, next->program), next->cookie)) {
			int code = errno;

			return FAIL(error, "cannot trace %s: %s; %s", next->name, strerror(code),
				    remedy(code));
		}
		/* Those of system calls have no raw form, and never come in an interrupt. */
		if (counter >= 0)
			perf_links_keep(
				&tracepoints->links,
				bpf_raw_tracepoint_open(strchr(next->name, ':') + 1, counter));
		if (tracepoints->cleaner.pid > 0)
			cleaner_hand_over(&tracepoints->cleaner, next->event, NULL);
	}
	point_engine_watch(tracepoints->engine, kernel_program(kernel, PROGRAM));
	point_engine_watch(tracepoints->engine, kernel_program(kernel, CALL_PROGRAM));
	return true;
}

static void free_tracepoints(struct source *source)
{
	struct tracepoints *tracepoints = tracepoints_of(source);

	perf_links_close(&tracepoints->links);
	cleaner_release(&tracepoints->cleaner);
	close(tracepoints->tracefs);
	for (size_t i = 0; i < tracepoints->count; i++)
		free(tracepoints->all[i].name);
	free(tracepoints->all);
	free(tracepoints);
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, .arm = arm };
static const struct reader_steps reader_steps = { .start = start };

struct source *tracepoints_new(struct point_engine *engine, int tracefs)
{
	struct tracepoints *tracepoints = allocate(1, sizeof(*tracepoints));

	tracepoints->source =
		(struct source){ &bpf_steps, .reader = &reader_steps, .free = free_tracepoints };
	tracepoints->engine = engine;
	tracepoints->tracefs = tracefs;
	return &tracepoints->source;
}

static void add(struct source *source, const struct point *point, const char *program, u32 cookie)
{
	struct tracepoints *tracepoints = tracepoints_of(source);
	struct tracepoint tracepoint = { copy_string(point->full_name), tracepoint_id(point),
					 program, cookie, -1 };

	APPEND(tracepoints->all, tracepoints->count, tracepoint);
	tracepoints->has_strings |=
		strstr(point->format, "char * ") && strcmp(point->system, "syscalls") != 0;
}

void tracepoints_add(struct source *source, const struct point *point, u32 site)
{
	add(source, point, PROGRAM, site);
}

void tracepoints_add_for_calls(struct source *source, const struct point *point, u32 table)
{
	add(source, point, CALL_PROGRAM, table);
}
