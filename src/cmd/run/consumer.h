/* What a subcommand does with events, and the wiring that live runs and readers share for it. */
#pragma once

#include "cmd/options/run_plan.h"
#include "event/timeline.h"

struct consumer {
	const struct run_plan *plan;

	/* Called last, so that a run that cannot start leaves an old output whole. */
	struct sink *(*open)(struct consumer *consumer, struct error *error);

	/* If set, called once the sink has finished, and before the stream is closed. */
	bool (*close)(struct consumer *consumer, struct error *error);

	/* If set, takes each live batch and feeds the timeline itself. Returns false to stop. */
	bool (*take_records)(struct consumer *consumer, const struct buffer *batch);

	/* The run sets these before it opens the consumer. */
	const struct trace_info *info;
	struct catalog *catalog;
	const sigset_t *interrupts;		   /* if it is live */
	const struct event_filter_options *choice; /* if it is not */
	struct event_filter_state choice_state;

	struct stream stream;
	struct disk_reserve reserve;
	struct sink *sink; /* the first of the chain */
	struct timeline *timeline;
	bool limit_reached;
	const struct capture *capture; /* NULL unless it is live and has started */
};

/* For `open`: opens the stream where the plan says. */
bool consumer_open_stream(struct consumer *consumer, struct error *error);

/* Makes the chain: the timeline, spans, the filters, and the consumer's own sink. */
bool consumer_open(struct consumer *consumer, struct error *error);

/* Finishes the sinks, if there are any, and closes the output. Reports their errors. */
bool consumer_close(struct consumer *consumer);

void consumer_free(struct consumer *consumer);
