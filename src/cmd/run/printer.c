#include "cmd/run/printer.h"

#include <stdlib.h>

#include "output/json/json.h"
#include "output/perf/perf_text.h"
#include "output/text/timed_text.h"

static bool wants_colour(enum colour_choice choice, bool to_terminal)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (choice != COLOUR_AUTO)
		return choice == COLOUR_ALWAYS;
	return to_terminal && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

struct sink *printer_new(struct trace_options *options, const struct trace_info *info,
			 struct stream *stream, bool to_terminal)
{
	struct strace_text_options *text = &options->text;

	text->run_times = options->events.scheduling;
	text->hides_stacks = options->stacks.hidden;
	text->signals = options->capture.signals;
	text->realtime_offset = info->realtime_offset;
	text->style.colour = wants_colour(options->colour, to_terminal);
	switch (options->format) {
	case FORMAT_JSON:
		return json_new(stream, text->style.paths || options->catalog.details);
	case FORMAT_TIMED:
		return timed_text_new(text, info->start, stream);
	case FORMAT_PERF:
		return perf_text_new(info, stream);
	default:
		return strace_text_new(text, stream);
	}
}
