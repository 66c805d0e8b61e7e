#include "base/memory.h"
#include "capture/marks/marks.h"
#include "cmd/commands.h"
#include "cmd/sources/sources.h"
#include "cmd/sources/stack_source.h"

bool add_mark_source(struct trace_options *options, struct error *error)
{
	struct command_options *command = &options->command;
	bool sets_marker = options->events.sets_marker && command->argv;
	char *marker = NULL;

	if (!options->events.marks || options->summary == SUMMARY_ONLY)
		return true;

	struct source *source = mark_source_new(&options->capture, images_of(&options->capture),
						sets_marker ? &marker : NULL, error);

	if (!source)
		return false;
	APPEND(options->capture.sources, options->capture.source_count, source);
	options->catalog.marks = true;
	if (marker) {
		/* First, so that -E has the last word. */
		APPEND(command->environment, command->environment_count, marker);
		memmove(command->environment + 1, command->environment,
			(command->environment_count - 1) * sizeof(marker));
		command->environment[0] = marker;
	}
	return true;
}

static void warn(const struct error *warning)
{
	report_error(warning);
}

bool add_stack_source(struct trace_options *options, struct error *error)
{
	if (options->stacks.wanted || options->stacks.names_places) {
		struct source *source =
			stack_source_new(&options->stacks, images_of(&options->capture), warn);

		APPEND(options->capture.sources, options->capture.source_count, source);
	}
	return true;
}
