#include "cmd/run/closing_notes.h"

#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "cmd/messages.h"
#include "cmd/run/status_line.h"

/* Pauses that are worth a line. Scripts take one on stderr for trouble, so a log needs more. */
#define PAUSES_FOR_A_TERMINAL (200 * NS_PER_MS)
#define PAUSES_FOR_A_LOG (10 * NS_PER_SECOND)

static void report_pauses(const struct consumer *consumer)
{
	u64 paused = capture_time_paused(consumer->capture);
	const char *trouble = capture_backlog_trouble(consumer->capture);
	u64 least = trouble || isatty(STDERR_FILENO) ? PAUSES_FOR_A_TERMINAL : PAUSES_FOR_A_LOG;

	if (paused < least || consumer->plan->quiet_given)
		return;
	print_message(
		"threads waited %.1f s in all for %s%s", (double)paused / NS_PER_SECOND,
		trouble ? "the output, as the backlog was full: "
			: "spoor to keep up; trace less with -e, or lose events instead with --when-full=drop",
		trouble ?: "");
}

static void report_partial_counts(const struct consumer *consumer)
{
	u64 count = capture_calls_without_start(consumer->capture);

	if (!consumer->plan->counting || !consumer->plan->counts.wall_clock)
		return;
	if (consumer->info->is_wide || capture_has_targets(consumer->capture))
		print_message(
			"calls that have not returned are not counted; --duration without -c shows them");
	if (count)
		print_message(
			"the start of %llu call%s was not seen; only the time since tracing began is counted",
			count, count == 1 ? "" : "s");
}

static void report_losses(const struct consumer *consumer)
{
	struct loss_totals lost = timeline_losses(consumer->timeline);
	const struct warnings *warnings = capture_warnings(consumer->capture);
	const char *cause = warnings->by_topic[LOSS_CAUSE_TOPIC];
	SCOPED_MEMORY char *prefix = format_string("%s: ", program_name());

	warnings_print(warnings, prefix);
	if (!lost.events && !lost.results)
		return;
	fprintf(stderr, "%slost %llu event%s", prefix, lost.events, lost.events == 1 ? "" : "s");
	if (lost.results)
		fprintf(stderr, " and %llu result%s", lost.results, lost.results == 1 ? "" : "s");
	fprintf(stderr, "%s%s\n", cause ? " " : "", cause ?: "");
}

void print_closing_notes(const struct consumer *consumer, u64 bytes_skipped)
{
	struct error error;

	if (!capture_check_pokes(consumer->capture, &error))
		report_error(&error);
	report_pauses(consumer);
	report_partial_counts(consumer);
	report_losses(consumer);
	if (bytes_skipped)
		print_message(
			"skipped the last %s of events, which the terminal had not shown yet; -o FILE keeps them all",
			size_text(bytes_skipped).text);
}
