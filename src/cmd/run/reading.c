#include "cmd/run/reading.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "cmd/messages.h"
#include "cmd/options/values.h"
#include "cmd/run/call_forms.h"
#include "cmd/run/call_settings.h"
#include "cmd/run/status_line.h"
#include "file/read_ahead.h"

/* How many bytes of records are played between two looks at the limits. */
#define CHECK_DISTANCE ((size_t)8 << 20)

struct reading {
	const struct reading_options *options;
	struct consumer *consumer;
	struct input_file file;
	struct input *input;
	struct event_filter_options filter; /* the plan's, with what depends on the input */
	struct trace_info chosen_info;
	struct call_choice chosen;
	struct buffer first_batch;
	bool began; /* the start of --time has been passed */
	size_t unchecked;
	bool is_over_limit; /* which has ended the reading */
	struct error limit;
};

static void warn(const struct error *warning)
{
	fprintf(stderr, "spoor: warning: %s\n", warning->message);
}

/* The calls are decoded as they were captured, unless the options say otherwise. */
static struct catalog *catalog_for(const struct run_plan *plan, const struct input *input)
{
	const struct catalog_options *asked = &plan->catalog;
	struct catalog_options catalog = *asked;

	call_set_fill(&catalog.traced, true);
	apply_call_settings(&catalog, input->call_settings ?: "");
	catalog.on_arm64 = input->info.abi == ABI_ARM64;
	if (plan->string_limit_given)
		catalog.string_limit = asked->string_limit;
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			catalog.abbreviated.has[abi][slot] &= asked->abbreviated.has[abi][slot];
			catalog.followed.has[abi][slot] &= asked->followed.has[abi][slot];
			catalog.raw.has[abi][slot] |= asked->raw.has[abi][slot];
		}
	}
	return catalog_new(&catalog);
}

static u64 later_by(u64 start, u64 distance)
{
	return distance > UINT64_MAX - start ? UINT64_MAX : start + distance;
}

/* A clock's readings are told from distances by being no earlier than the trace. */
static void choose_times(const struct reading_options *options, struct trace_info *info)
{
	const char *times = options->times ?: ",";

	parse_time_range(times, NS_PER_SECOND, &info->from, &info->until);

	u64 latest = info->until == UINT64_MAX ? info->from : info->until;

	if (options->clock_times && !strchr(times, 's') && latest >= info->start)
		return;
	parse_time_range(times, NS_PER_MS, &info->from, &info->until);
	info->from = info->from ? later_by(info->start, info->from) : 0;
	info->until = later_by(info->start, info->until);
}

static void choose_calls(struct reading *reading)
{
	struct event_filter_options *filter = &reading->filter;
	struct trace_info *info = &reading->input->info;

	reading->chosen.calls = reading->consumer->plan->catalog.traced;
	for (size_t i = 0; info->has_calls && i < filter->point_count; i++)
		reading->consumer->choice_state.points_found[i] =
			choose_calls_by_form(&reading->chosen, filter->points[i]);
	filter->calls = reading->chosen.calls.has;
	info->call_forms = reading->chosen.forms;
	info->hides_lifecycle_events = !filter->scheduling;
	info->hides_signals = filter->signals == UINT64_MAX;
}

/* Counts what -e has left out as not recorded, so that none of it is taken for zero. */
static const struct trace_info *choose_info(struct reading *reading)
{
	const struct call_set *calls = &reading->consumer->plan->catalog.traced;
	struct trace_info *chosen = &reading->chosen_info;

	*chosen = reading->input->info;
	chosen->has_faults &= reading->filter.faults;
	chosen->has_calls &= call_set_has_any(calls, 0, CALL_SLOTS);
	chosen->has_all_calls &= !memchr(calls, false, URING_FIRST_SLOT);
	return chosen;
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
	SCOPED_BUFFER struct buffer batch = { 0 };

	while (!input->info.start && input->next(input, &batch)) {
		if (batch.size)
			buffer_add(records, batch.bytes, batch.size);
		input->info.start = first_time(&batch);
	}
}

static bool open_input(struct reading *reading, struct error *error)
{
	const struct reading_options *options = reading->options;
	const struct event_options *events = &reading->consumer->plan->events;
	bool perf_alone = access("trace.data", F_OK) && !access("perf.data", F_OK);
	const char *usual = perf_alone ? "perf.data" : "trace.data";

	reading->file.warn = warn;
	reading->file.perf = options->perf;
	reading->input = input_open(&reading->file, options->input ?: usual, error);
	if (!reading->input)
		return false;

	struct input *input = reading->input;

	find_start(input, &reading->first_batch);
	choose_times(options, &input->info);
	if (input->info.from && input->skip_to && !reading->first_batch.size)
		input->skip_to(input, input->info.from);
	if (reading->file.size)
		input = reading->input = read_ahead(input);
	if (events->scheduling && !input->info.has_scheduling)
		print_message("warning: %s has no scheduling; record without -e, or with -e sched",
			      reading->file.name);
	if (events->faults && !input->info.has_faults)
		print_message(
			"warning: %s has no page faults; record without -e, or with -e faults",
			reading->file.name);
	return true;
}

static bool start(struct reading *reading, struct error *error)
{
	struct consumer *consumer = reading->consumer;
	struct event_filter_options *filter = &reading->filter;

	if (!open_input(reading, error))
		return false;
	filter->from = reading->input->info.from;
	filter->until = reading->input->info.until;
	reading->began = !filter->from;
	consumer->choice = filter;
	consumer->choice_state.points_found = allocate(filter->point_count + 1, sizeof(bool));
	if (consumer->plan->events.named)
		choose_calls(reading);
	consumer->info =
		reading->options->aggregates ? choose_info(reading) : &reading->input->info;
	consumer->catalog = catalog_for(consumer->plan, reading->input);
	return consumer_open(consumer, error);
}

/* Returns false once a limit is passed. */
static bool play_records(struct reading *reading, const void *records, size_t size)
{
	timeline_add(reading->consumer->timeline, records, size);
	reading->unchecked += size;
	if (reading->unchecked >= CHECK_DISTANCE) {
		reading->unchecked = 0;
		reading->is_over_limit = !timeline_check_limits(
			reading->consumer->timeline, reading->input->position, &reading->limit);
	}
	return !reading->is_over_limit;
}

/* Returns false also once nothing more can lie within --time. */
static bool play_one_by_one(struct reading *reading, const struct buffer *batch)
{
	const struct reading_options *options = reading->options;
	struct timeline *timeline = reading->consumer->timeline;

	for (size_t done = 0; done < batch->size;) {
		const struct record *record = (const struct record *)(batch->bytes + done);
		u64 time = record->kind == RECORD_DEFINITION ? 0 : record->time;

		if (!reading->began && time >= reading->filter.from) {
			timeline_begin_anew(timeline, reading->filter.from,
					    !options->finishes_calls);
			reading->began = true;
		}
		if (time > reading->filter.until &&
		    !(options->finishes_calls && reading->consumer->choice_state.running_calls)) {
			timeline_advance(timeline, reading->filter.until);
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
	struct sink *sink = reading->consumer->sink;
	SCOPED_BUFFER struct buffer batch = reading->first_batch;
	struct status_line status;

	reading->first_batch = (struct buffer){ 0 };
	status_line_init(&status, reading->options->aggregates);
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
	} while (sink->flush(sink) && input->next(input, &batch));
	status_line_clear(&status);
	timeline_finish(reading->consumer->timeline);
	if (!event_filter_chooses_threads(&reading->filter))
		reading->chosen_info.end = timeline_time(reading->consumer->timeline);
}

static void report_what_is_missing(const struct reading *reading)
{
	const struct event_filter_options *filter = &reading->filter;
	struct loss_totals lost = timeline_losses(reading->consumer->timeline);
	const struct warnings *warnings = timeline_warnings(reading->consumer->timeline);
	const char *cause = warnings->by_topic[LOSS_CAUSE_TOPIC];

	for (size_t i = 0; i < filter->point_count; i++) {
		if (!reading->consumer->choice_state.points_found[i])
			print_message(
				"warning: %s has no chosen event called '%s'; 'spoor summary' has the names",
				reading->file.name, filter->points[i]);
	}
	warnings_print(warnings, "spoor: warning: ");
	if (lost.events)
		fprintf(stderr, "spoor: warning: %llu event%s lost%s%s\n", lost.events,
			lost.events == 1 ? " was" : "s were", cause ? " " : "", cause ?: "");
}

int run_reading(struct consumer *consumer)
{
	const struct reading_options *options = &consumer->plan->reading;
	struct reading reading = { options, consumer, .file.fd = -1, .filter = options->filter };
	struct error error;
	bool ok = start(&reading, &error) || report_error(&error);

	signal(SIGPIPE, SIG_IGN);
	if (ok)
		play(&reading);
	ok &= consumer_close(consumer);
	if (ok)
		report_what_is_missing(&reading);
	if (reading.is_over_limit)
		print_message("the rest of %s is refused: %s; record less at a time",
			      reading.file.name, reading.limit.message);
	if (reading.input && !reading.input->close(reading.input, &error))
		ok = report_error(&error);
	if (reading.file.fd >= 0)
		close(reading.file.fd);
	consumer_free(consumer);
	buffer_free(&reading.first_batch);
	free(consumer->choice_state.points_found);
	return !ok || reading.is_over_limit;
}
