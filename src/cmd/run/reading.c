#include "cmd/run/reading.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/time_units.h"
#include "cmd/commands.h"
#include "cmd/run/call_forms.h"
#include "cmd/run/call_settings.h"
#include "cmd/run/status_line.h"
#include "file/input.h"
#include "file/read_ahead.h"

/* How many bytes of records are played between two looks at the limits. */
#define CHECK_DISTANCE ((size_t)8 << 20)

struct reading {
	struct reading_options *options;
	struct consumer *consumer;
	struct input_file file;
	struct input *input;
	struct catalog *catalog;
	struct sink *sink;
	struct event_filter_state filter_state;
	struct call_choice chosen;
	struct buffer first_batch;
	bool limit_reached;
	bool began; /* the start of --time has been passed */
	size_t unchecked;
	const char *excess; /* the limit that has ended the reading, or NULL */
};

static void warn(const struct error *warning)
{
	fprintf(stderr, "spoor: warning: %s\n", warning->message);
}

/* The calls are decoded as they were captured, unless the options say otherwise. */
static struct catalog *catalog_for(const struct reading_options *options, const struct input *input)
{
	const struct trace_options *shown = options->shown;
	struct catalog_options *catalog = allocate(1, sizeof(*catalog));

	*catalog = shown->catalog;
	call_set_fill(&catalog->traced, true);
	apply_call_settings(catalog, input->call_settings ?: "");
	catalog->on_arm64 = input->info.abi == ABI_ARM64;
	if (shown->string_limit_given)
		catalog->string_limit = shown->catalog.string_limit;
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			catalog->abbreviated.has[abi][slot] &=
				shown->catalog.abbreviated.has[abi][slot];
			catalog->followed.has[abi][slot] &= shown->catalog.followed.has[abi][slot];
			catalog->raw.has[abi][slot] |= shown->catalog.raw.has[abi][slot];
		}
	}
	if (options->descriptors)
		catalog->details = DETAIL_ALL;
	catalog->paths = catalog->details || shown->text.style.paths || shown->filter.path_count;
	catalog->arguments_unused = true; /* so nothing is planned */

	struct catalog *made = catalog_new(catalog);

	free(catalog);
	return made;
}

static u64 later_by(u64 start, u64 distance)
{
	return distance > UINT64_MAX - start ? UINT64_MAX : start + distance;
}

/* A clock's readings are told from distances by being no earlier than the trace. */
static void choose_times(const struct reading_options *options, struct trace_info *info)
{
	u64 from = 0, until = UINT64_MAX;

	info->from = from;
	info->until = until;
	if (!options->times)
		return;
	parse_time_range(options->times, NS_PER_SECOND, &from, &until);

	u64 latest = until == UINT64_MAX ? from : until;

	if (!options->clock_times || strchr(options->times, 's') || latest < info->start) {
		parse_time_range(options->times, NS_PER_MS, &from, &until);
		from = from ? later_by(info->start, from) : 0;
		until = later_by(info->start, until);
	}
	info->from = from;
	info->until = until;
}

static void choose_calls(struct reading *reading)
{
	struct event_filter_options *filter = &reading->options->filter;
	struct trace_info *info = &reading->input->info;

	reading->chosen.calls = reading->options->shown->catalog.traced;
	for (size_t i = 0; info->has_calls && i < filter->point_count; i++)
		reading->filter_state.points_found[i] =
			choose_calls_by_form(&reading->chosen, filter->points[i]);
	filter->calls = reading->chosen.calls.has;
	info->call_forms = reading->chosen.forms;
	info->hides_lifecycle_events = !filter->scheduling;
	info->hides_signals = filter->signals == UINT64_MAX;
}

static void settle_filter(struct reading *reading)
{
	struct reading_options *options = reading->options;
	struct event_filter_options *filter = &options->filter;
	const struct trace_options *shown = options->shown;
	const struct event_options *events = &shown->events;
	bool all = options->all_events && !events->named;

	for (size_t i = 0; i < shown->pid_count; i++)
		APPEND(filter->pids.numbers, filter->pids.count, shown->pids[i]);
	for (size_t i = 0; i < events->point_count; i++)
		APPEND(filter->points, filter->point_count, events->points[i].text);
	reading->filter_state.points_found = allocate(filter->point_count + 1, sizeof(bool));
	filter->from = reading->input->info.from;
	filter->until = reading->input->info.until;
	filter->signals = shown->capture.signals;
	filter->scheduling = all || events->scheduling;
	filter->faults = all || events->faults;
	if (events->named)
		choose_calls(reading);
	filter->marks = events->marks || shown->spans.pair_count;
}

static void warn_of_absence(const struct reading *reading, const char *what)
{
	struct error warning;

	error_set(&warning, "%s has no %s", reading->file.name, what);
	warn(&warning);
}

static u64 first_time(const struct buffer *batch)
{
	for (size_t done = 0; done < batch->size;) {
		const struct record *record = (const struct record *)(batch->bytes + done);

		if (record->kind != RECORD_DEFINITION && record->time)
			return record->time;
		done += record->size;
	}
	return 0;
}

/* For an input that does not say when it starts. */
static void find_start(struct input *input, struct buffer *records)
{
	struct buffer batch = { 0 };

	while (!input->info.start && input->next(input, &batch)) {
		if (batch.size)
			buffer_add(records, batch.bytes, batch.size);
		input->info.start = first_time(&batch);
	}
	buffer_free(&batch);
}

static bool open_input(struct reading *reading, struct error *error)
{
	const struct reading_options *options = reading->options;
	bool perf_alone = access("trace.data", F_OK) && !access("perf.data", F_OK);

	reading->file.warn = warn;
	reading->file.wishes = options->perf;
	reading->input = input_open(&reading->file,
				    options->input
					    ?: perf_alone ? "perf.data"
							  : "trace.data",
				    error);
	if (!reading->input)
		return false;

	struct input *input = reading->input;

	find_start(input, &reading->first_batch);
	choose_times(options, &input->info);
	if (input->info.from && input->skip_to && !reading->first_batch.size)
		input->skip_to(input, input->info.from);
	if (reading->file.size)
		input = reading->input = read_ahead(input);
	if (options->shown->events.scheduling && !input->info.has_scheduling)
		warn_of_absence(reading, "scheduling; record without -e, or with -e sched");
	if (options->shown->events.faults && !input->info.has_faults)
		warn_of_absence(reading, "page faults; record without -e, or with -e faults");
	return true;
}

static bool start(struct reading *reading, struct error *error)
{
	struct reading_options *options = reading->options;
	struct consumer *consumer = reading->consumer;

	if (!open_input(reading, error))
		return false;
	settle_filter(reading);
	options->shown->text.quiet |= QUIET_PATH_RESOLUTION;
	add_real_paths(options->shown);
	reading->catalog = catalog_for(options, reading->input);
	consumer->decoder = catalog_decoder(reading->catalog);
	reading->sink = consumer->open(consumer, &reading->input->info, error);
	if (!reading->sink)
		return false;
	reading->sink =
		call_filter_new(&options->shown->filter, &reading->limit_reached, reading->sink);
	reading->sink = event_filter_new(&options->filter, &reading->filter_state, reading->sink);

	struct sink *spans = spans_new(&options->shown->spans, reading->sink, error);

	if (!spans)
		return false;
	reading->sink = spans;
	consumer->timeline =
		timeline_new(consumer->decoder, reading->input->info.has_scheduling, reading->sink);
	reading->began = !options->filter.from;
	return true;
}

/* Returns false once a limit is passed. */
static bool play_records(struct reading *reading, const void *records, size_t size)
{
	timeline_add(reading->consumer->timeline, records, size);
	reading->unchecked += size;
	if (reading->unchecked >= CHECK_DISTANCE) {
		reading->unchecked = 0;
		reading->excess = timeline_excess(reading->consumer->timeline);
	}
	return !reading->excess;
}

/* Returns false also once nothing more can lie within --time. */
static bool play_one_by_one(struct reading *reading, const struct buffer *batch)
{
	const struct reading_options *options = reading->options;
	struct timeline *timeline = reading->consumer->timeline;

	for (size_t done = 0; done < batch->size;) {
		const struct record *record = (const struct record *)(batch->bytes + done);
		u64 time = record->kind == RECORD_DEFINITION ? 0 : record->time;

		if (!reading->began && time >= options->filter.from) {
			timeline_begin_anew(timeline, options->filter.from,
					    !options->finishes_calls);
			reading->began = true;
		}
		if (time > options->filter.until &&
		    !(options->finishes_calls && reading->filter_state.running_calls)) {
			timeline_advance(timeline, options->filter.until);
			return false;
		}
		if (!play_records(reading, record, record->size))
			return false;
		done += record->size;
	}
	return true;
}

static void play(struct reading *reading)
{
	struct input *input = reading->input;
	struct buffer batch = reading->first_batch;
	struct status_line status;

	reading->first_batch = (struct buffer){ 0 };
	status_line_init(&status, reading->options->shows_progress);
	do {
		if (reading->options->times || batch.size > CHECK_DISTANCE
			    ? !play_one_by_one(reading, &batch)
			    : !play_records(reading, batch.bytes, batch.size))
			break;
		if (reading->file.size)
			status_line_show(&status, "reading: %llu%%",
					 input->position * 100 / reading->file.size);
		else
			status_line_show(&status, "reading: %s", size_text(input->position).text);
	} while (reading->sink->flush(reading->sink) && input->next(input, &batch));
	status_line_clear(&status);
	buffer_free(&batch);
	timeline_finish(reading->consumer->timeline);
}

static void report_what_is_missing(const struct reading *reading)
{
	const struct event_filter_options *filter = &reading->options->filter;
	struct loss_totals lost = timeline_losses(reading->consumer->timeline);
	const struct warnings *warnings = timeline_warnings(reading->consumer->timeline);
	const char *cause = warnings->by_topic[LOSS_CAUSE_TOPIC];

	for (size_t i = 0; i < filter->point_count; i++) {
		char *what =
			format_string("chosen event called '%s'; 'spoor summary' has the names",
				      filter->points[i]);

		if (!reading->filter_state.points_found[i])
			warn_of_absence(reading, what);
		free(what);
	}
	warnings_print(warnings, "spoor: warning: ");
	if (lost.events)
		fprintf(stderr, "spoor: warning: %llu event%s lost%s%s\n", lost.events,
			lost.events == 1 ? " was" : "s were", cause ? " " : "", cause ?: "");
}

static void free_filter(struct event_filter_options *filter)
{
	number_set_free(&filter->pids);
	number_set_free(&filter->tids);
	number_set_free(&filter->cpus);
	free(filter->comms);
	free(filter->points);
}

int run_reading(struct reading_options *options, struct consumer *consumer)
{
	struct reading reading = { options, consumer, .file.fd = -1 };
	struct error error;
	bool ok = start(&reading, &error) || !report_error(&error);

	signal(SIGPIPE, SIG_IGN);
	if (ok)
		play(&reading);
	ok = close_consumer(consumer, reading.sink) && ok;
	if (ok)
		report_what_is_missing(&reading);
	if (reading.excess) {
		error_set(&error, "the rest of %s is refused: %s; record less at a time",
			  reading.file.name, reading.excess);
		ok = !report_error(&error);
	}
	if (reading.input && !reading.input->close(reading.input, &error))
		ok = !report_error(&error);
	if (reading.file.fd >= 0)
		close(reading.file.fd);
	timeline_free(consumer->timeline);
	catalog_free(reading.catalog);
	buffer_free(&reading.first_batch);
	free(reading.filter_state.points_found);
	free_filter(&options->filter);
	return !ok;
}
