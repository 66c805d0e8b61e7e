#include "cmd/options/run_plan.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"
#include "base/scoped.h"
#include "cmd/messages.h"
#include "cmd/options/conflicts.h"

struct run_plan *run_plan_new(enum subcommand_bit subcommand)
{
	struct run_plan *plan = allocate(1, sizeof(*plan));

	*plan = (struct run_plan){
		subcommand,
		.catalog = { .string_limit = 32 },
		.capture.signals = UINT64_MAX,
		.filter.statuses = STATUS_ANY,
		.output.format = subcommand == REPORT ? FORMAT_TIMED : FORMAT_STRACE,
		.output.export_format = EXPORT_UNCHOSEN,
		.text.result_column = 40,
		.counts = { { COLUMN_PERCENT, COLUMN_TOTAL, COLUMN_AVERAGE, COLUMN_CALLS,
			      COLUMN_ERRORS, COLUMN_NAME },
			    .column_count = 6,
			    .order = COLUMN_TOTAL },
		.listing.abi = ABI_NATIVE,
	};
	call_set_fill(&plan->catalog.traced, true);
	call_set_fill(&plan->catalog.abbreviated, true);
	call_set_fill(&plan->catalog.followed, true);
	return plan;
}

void run_plan_free(struct run_plan *plan)
{
	arena_free(&plan->arena);
	free(plan);
}

static void tell_real_path(const char *path, const char *real, enum escape_style escapes)
{
	SCOPED_BUFFER struct buffer text = { 0 };

	add_escaped(&text, path, strlen(path), escapes, NULL);
	buffer_add_text(&text, "\" resolved into \"");
	add_escaped(&text, real, strlen(real), escapes, NULL);
	print_message("Requested path \"%s\"", buffer_text(&text));
}

/* For -P: a call names a file either as the user did, or through a descriptor, by its real path. */
static void add_real_paths(struct run_plan *plan, bool quietly)
{
	struct call_filter_options *filter = &plan->filter;

	for (size_t i = 0, given = filter->path_count; i < given; i++) {
		const char *path = filter->paths[i];
		SCOPED_MEMORY char *real = realpath(path, NULL);

		if (real && strcmp(real, path) != 0) {
			if (!quietly)
				tell_real_path(path, real, plan->text.style.escapes);
			ARENA_APPEND(&plan->arena, filter->paths, filter->path_count,
				     arena_format(&plan->arena, "%s", real));
		}
	}
}

/* As in strace, only a call that is traced is tampered with. */
static bool tampers_with_nothing(const struct run_plan *plan)
{
	for (u32 abi = ABI_NATIVE; abi <= ABI_COMPAT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			if (plan->capture.injections->of[abi][slot] &&
			    plan->catalog.traced.has[abi][slot])
				return false;
		}
	}
	return true;
}

/* Whether the run is about system calls, as even -e trace=none is. */
static bool names_calls(const struct run_plan *plan)
{
	const struct event_options *events = &plan->events;

	return call_set_has_any(&plan->catalog.traced, 0, URING_FIRST_SLOT) ||
	       !(events->point_count || events->sets_marker || events->scheduling ||
		 events->faults || events->uring_named);
}

bool settle_live(struct run_plan *plan, struct error *error)
{
	struct capture_options *capture = &plan->capture;
	struct catalog_options *catalog = &plan->catalog;

	if (plan->operand_count && plan->subcommand != LIVE_SCRIPT)
		plan->target.command.argv = plan->operands;
	if (!check_conflicts(plan, error))
		return false;
	add_real_paths(plan, plan->text.quiet & QUIET_PATH_RESOLUTION);
	if (capture->injections && tampers_with_nothing(plan) && isatty(STDERR_FILENO))
		print_message(
			"warning: nothing will be tampered with, as -e traces none of those calls; add them to it");
	plan->events.marks |= !plan->events.named;

	capture->scope = capture->cgroup    ? SCOPE_CGROUP
			 : plan->target.all ? SCOPE_ALL
					    : SCOPE_THREADS;
	if (plan->target.with_children || plan->subcommand != TRACE)
		capture->follow = FOLLOW_ALL;
	else if (plan->target.pid_count && !runs_as_strace())
		capture->follow = FOLLOW_THREADS;
	capture->skips_descendants = runs_as_strace();
	capture->marks_foreign_pids |= plan->output.comms;
	capture->shortest_call = plan->filter.shortest_call;

	catalog->on_arm64 = MACHINE_ARM64;
	catalog->marks =
		plan->events.marks && (plan->events.named || plan->counting != COUNTING_ONLY);
	catalog->paths = plan->text.style.paths || catalog->details || plan->filter.path_count;
	catalog->pids = plan->output.comms || plan->text.style.outer_ids;
	catalog->whole_data = !number_set_is_empty(&plan->text.dumped_reads) ||
			      !number_set_is_empty(&plan->text.dumped_writes);
	catalog->inputs_searched = call_filter_reads_arguments(&plan->filter);
	catalog->only_counts = plan->counting == COUNTING_ONLY;
	catalog->notes_all_calls =
		plan->text.call_numbers && !catalog->only_counts && names_calls(plan);
	catalog->capture_limit = catalog->capture_limit ?: capture_limit_for(catalog);
	if (capture->scope == SCOPE_THREADS && names_calls(plan))
		add_unknown_calls(&catalog->traced);
	return true;
}

bool settle_reading(struct run_plan *plan, struct error *error)
{
	struct event_filter_options *filter = &plan->reading.filter;
	struct catalog_options *catalog = &plan->catalog;
	const struct event_options *events = &plan->events;
	bool all = plan->reading.all_events && !events->named;

	if (plan->operand_count && plan->subcommand != SCRIPT)
		return FAIL(error,
			    "unexpected '%s'; a recording is named with -i (see '%s --help')",
			    *plan->operands, plan->name);
	add_real_paths(plan, true);
	filter->pids = (struct number_set){ plan->target.pids, plan->target.pid_count };
	for (size_t i = 0; i < events->point_count; i++)
		ARENA_APPEND(&plan->arena, filter->points, filter->point_count,
			     events->points[i].text);
	filter->signals = plan->capture.signals;
	filter->scheduling = all || events->scheduling;
	filter->faults = all || events->faults;
	filter->marks = events->marks || plan->spans.pair_count;

	if (plan->reading.aggregates)
		catalog->details = DETAIL_ALL;
	catalog->paths = plan->text.style.paths || catalog->details || plan->filter.path_count;
	catalog->pids = plan->output.comms || plan->text.style.outer_ids;
	catalog->arguments_unused = true; /* so nothing is planned */
	return true;
}
