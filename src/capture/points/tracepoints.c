/*
 * A program on a tracepoint runs for every task as long as any perf event holds it, so one
 * disabled event on spoor itself is enough.
 */
#include "capture/points/tracepoints.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/janitor.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/perf_links.h"
#include "capture/points/tracefs.h"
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
	struct janitor janitor; /* if it has started */
};

static struct tracepoints *tracepoints_of(struct source *source)
{
	return container_of(source, struct tracepoints, source);
}

static void open_event(struct tracepoints *tracepoints, struct tracepoint *tracepoint)
{
	struct perf_event_attr attributes = { PERF_TYPE_TRACEPOINT, .config = tracepoint->id,
					      .disabled = true };

	if (tracepoint->event < 0)
		tracepoint->event = perf_links_open(&tracepoints->links, attributes, 0, -1);
}

/* Those who came to a tracepoint first are called first, and at this one a thread stops being a
 * target. */
static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	struct tracepoints *tracepoints = tracepoints_of(source);

	for (size_t i = 0; i < tracepoints->count; i++)
		request_program(object, tracepoints->all[i].program);
	/* This member came with the kernel's own count. */
	if (!struct_has_member(types->kernel, "bpf_link_info", "missed")) {
		settings->points.nesting_offset =
			cpu_variable_offset(types->kernel, "bpf_prog_active", NULL);
		request_program(object, COUNTER);
	}
	/* Without a janitor, the end only takes longer. */
	if (tracepoints->count > FEW_TRACEPOINTS)
		janitor_start(&tracepoints->janitor, NULL);
	for (size_t i = 0; i < tracepoints->count; i++) {
		if (!strcmp(tracepoints->all[i].name, "sched:sched_process_exit"))
			open_event(tracepoints, &tracepoints->all[i]);
	}
	return true;
}

static const char *remedy(int fault)
{
	if (fault == EMFILE)
		return "name fewer, or raise the limit (ulimit -n)";
	if (fault == E2BIG)
		return "too many BPF programs are on it";
	return fault == EACCES || fault == EPERM ? perf_permission_remedy()
						 : "the kernel allows no BPF program there";
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	if (tracepoints_of(source)->has_strings)
		tracefs_add_strings(tracepoints_of(source)->tracefs, batch);
	return true;
}

static bool arm(struct source *source, struct kernel *kernel, const struct targets *targets,
		struct error *error)
{
	struct tracepoints *tracepoints = tracepoints_of(source);
	int counter = program_descriptor(kernel->object, COUNTER);

	for (struct tracepoint *next = tracepoints->all;
	     next < tracepoints->all + tracepoints->count; next++) {
		open_event(tracepoints, next);
		if (!perf_links_attach(&tracepoints->links, next->event,
				       program_descriptor(kernel->object, next->program),
				       next->cookie)) {
			int fault = errno;

			return FAIL(error, "cannot trace %s: %s; %s", next->name, strerror(fault),
				    remedy(fault));
		}
		/* Those of system calls have no raw form, and never come in an interrupt. */
		if (counter >= 0)
			perf_links_keep(
				&tracepoints->links,
				bpf_raw_tracepoint_open(strchr(next->name, ':') + 1, counter));
		if (tracepoints->janitor.pid > 0)
			janitor_hand_over(&tracepoints->janitor, next->event, NULL);
	}
	point_engine_watch(tracepoints->engine, program_descriptor(kernel->object, PROGRAM));
	point_engine_watch(tracepoints->engine, program_descriptor(kernel->object, CALL_PROGRAM));
	return true;
}

static void free_tracepoints(struct source *source)
{
	struct tracepoints *tracepoints = tracepoints_of(source);

	perf_links_close(&tracepoints->links);
	janitor_dismiss(&tracepoints->janitor);
	close(tracepoints->tracefs);
	for (size_t i = 0; i < tracepoints->count; i++)
		free(tracepoints->all[i].name);
	free(tracepoints->all);
	free(tracepoints);
}

struct source *tracepoints_new(struct point_engine *engine, int tracefs)
{
	struct tracepoints *tracepoints = allocate(1, sizeof(*tracepoints));

	tracepoints->source = (struct source){
		.configure = configure, .start = start, .arm = arm, .free = free_tracepoints
	};
	tracepoints->engine = engine;
	tracepoints->tracefs = tracefs;
	return &tracepoints->source;
}

static void add(struct source *source, const struct point *point, const char *program, u32 cookie)
{
	struct tracepoints *tracepoints = tracepoints_of(source);
	struct tracepoint tracepoint = { format_string("%s", point->full_name),
					 tracepoint_id(point), program, cookie, -1 };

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
