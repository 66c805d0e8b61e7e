#include "cmd/run/consumer.h"

#include "cmd/commands.h"

bool close_consumer(struct consumer *consumer, struct sink *sink)
{
	struct error error;

	if (!sink)
		return false;

	bool ok = sink->finish(sink, &error) || !report_error(&error);

	return (!consumer->close || consumer->close(consumer, &error) || !report_error(&error)) &&
	       ok;
}
