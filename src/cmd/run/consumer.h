/* What a subcommand does with events, whether they are live or recorded. */
#pragma once

#include "event/timeline.h"
#include "event/trace_info.h"

struct capture;

struct consumer {
	/* Called last, so that a run that cannot start leaves an old output whole. */
	struct sink *(*open)(struct consumer *consumer, const struct trace_info *info,
			     struct error *error);

	/* If set, takes each live batch and feeds the timeline itself. Returns false to stop. */
	bool (*take_records)(struct consumer *consumer, const struct buffer *batch);

	/* If set, called once the sink has finished. */
	bool (*close)(struct consumer *consumer, struct error *error);

	bool writes_to_stderr; /* set by `open` */

	/* Valid from the first event until close. */
	struct timeline *timeline;
	const struct call_decoder *decoder;
	const struct capture *capture; /* NULL unless it is live and has started */
};

/* Finishes the sink, if there is one, and closes the consumer. Reports their errors. */
bool close_consumer(struct consumer *consumer, struct sink *sink);
