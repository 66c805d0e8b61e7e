#include "cmd/run/consumer.h"

#include "cmd/messages.h"

bool consumer_open_stream(struct consumer *consumer, struct error *error)
{
	const struct run_plan *plan = consumer->plan;
	const struct output_options *output = &plan->output;
	const char *path = output->file_per_thread ? NULL : output->path;
	bool is_live = plan->subcommand & LIVE;

	if (!output->path && !output->to_stderr)
		stream_open_stdout(&consumer->stream, !output->unpaged && !is_live);
	else if (!stream_open(&consumer->stream, path, plan->text.append, error))
		return false;
	if (is_live)
		stream_leave_reserve(&consumer->stream, &consumer->reserve);
	return true;
}

bool consumer_open(struct consumer *consumer, struct error *error)
{
	const struct run_plan *plan = consumer->plan;
	struct sink *sink = consumer->open(consumer, error);

	if (!sink)
		return false;
	if (plan->filter.shortest_call && plan->events.point_count && !plan->spans.pair_count &&
	    !consumer->take_records)
		print_message(
			"warning: --duration drops hits and samples, which take no time; pair two events with --span START,END");
	sink = call_filter_new(&plan->filter, &consumer->limit_reached, sink);
	if (consumer->choice)
		sink = event_filter_new(consumer->choice, &consumer->choice_state, sink);
	if (!consumer->take_records)
		sink = spans_new(&plan->spans, sink);
	consumer->sink = sink;
	consumer->timeline = timeline_new(catalog_decoder(consumer->catalog),
					  consumer->info->has_scheduling, sink);
	if (plan->string_limit_given)
		timeline_limit_values(consumer->timeline, plan->catalog.string_limit);
	return true;
}

bool consumer_close(struct consumer *consumer)
{
	struct error error;

	if (!consumer->sink)
		return false;

	bool ok = consumer->sink->finish(consumer->sink, &error) || report_error(&error);

	ok &= !consumer->close || consumer->close(consumer, &error) || report_error(&error);
	return (stream_close(&consumer->stream, &error) || report_error(&error)) && ok;
}

void consumer_free(struct consumer *consumer)
{
	timeline_free(consumer->timeline);
	catalog_free(consumer->catalog);
}
