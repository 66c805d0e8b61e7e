/* spoor summary: says where the time of a recording went. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/run/chosen_info.h"
#include "cmd/run/reading.h"
#include "output/stream.h"
#include "output/summary/summary.h"

#define NARROWEST 60

static const char help[] =
	"usage: spoor summary [-i FILE] [--json] [FILTERS]\n"
	"\n"
	"  spoor summary                          what happened in trace.data, and where its time went\n"
	"  spoor summary --time 2s,3s --comm cc1  in one second of one program\n"
	"  spoor summary --full --json            all of it, for another program\n"
	"\n"
	"  --top N           N rows in each table\n"
	"  --full            every thread and every row, with nothing cut\n"
	"  --json            the same as one JSON object\n" READING_HELP;

enum {
	OPTION_TOP = FIRST_LONG_OPTION,
	OPTION_FULL,
	OPTION_JSON,
	OPTION_FORMAT
};

struct summarizing {
	struct consumer consumer;
	struct reading_options reading;
	struct trace_info info;
	struct summary_options options;
	bool json;
	struct trace_summary *summary;
};

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct summarizing *summarizing = context;

	switch (option) {
	case OPTION_TOP:
		return take_u32(parser, value, 1, &summarizing->options.rows);
	case OPTION_FULL:
		summarizing->options.rows = SUMMARY_ALL_ROWS;
		return true;
	case OPTION_JSON:
		summarizing->json = true;
		return true;
	default:
		return TAKE_CHOICE(parser, value, "text|json", summarizing->json);
	}
}

static struct grammar summary_grammar(struct summarizing *summarizing)
{
	static const struct option long_options[] = {
		{ "top", required_argument, NULL, OPTION_TOP },
		{ "full", no_argument, NULL, OPTION_FULL },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ 0 },
	};

	return (struct grammar){ "", long_options, .take = take_option, .context = summarizing };
}

static struct sink *open_summary(struct consumer *consumer, const struct trace_info *info,
				 struct error *error)
{
	struct summarizing *summarizing = container_of(consumer, struct summarizing, consumer);

	summarizing->info = chosen_info(info, &summarizing->reading);
	summarizing->summary = summary_new(&summarizing->info, &summarizing->options);
	return summary_sink(summarizing->summary);
}

static bool print_summary(struct consumer *consumer, struct error *error)
{
	struct summarizing *summarizing = container_of(consumer, struct summarizing, consumer);
	struct stream stream;

	if (!summarizing->summary)
		return true;
	summary_set_loss_cause(summarizing->summary,
			       timeline_warnings(consumer->timeline)->by_topic[LOSS_CAUSE_TOPIC]);
	stream_open_stdout(&stream, !summarizing->json && summarizing->options.rows);
	if (summarizing->json) {
		add_summary_json(&stream.buffer, summarizing->summary);
		buffer_add_char(&stream.buffer, '\n');
	} else {
		add_summary_text(&stream.buffer, summarizing->summary);
	}
	summary_free(summarizing->summary);
	return stream_close(&stream, error);
}

static void suit_terminal(struct summary_options *options)
{
	struct winsize size;

	options->bold = isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
	if (options->rows != SUMMARY_ALL_ROWS && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) &&
	    size.ws_col)
		options->width = MAX(size.ws_col, NARROWEST);
}

int run_summary(int argc, char **argv)
{
	struct trace_options *options = trace_options_new();
	struct summarizing summarizing = {
		{ open_summary, .close = print_summary },
		{ options, .all_events = true, .descriptors = true, .shows_progress = true },
	};
	struct error error;
	struct parser parser = { "spoor summary", help, &error };
	struct grammar grammars[] = { summary_grammar(&summarizing),
				      reading_grammar(&summarizing.reading),
				      choice_grammar(options) };
	int status = 0;

	if (!parse_options(&parser, grammars, ARRAY_SIZE(grammars), argc, argv) ||
	    (!parser.done && !refuse_operands(&parser))) {
		status = report_error(&error);
	} else if (!parser.done) {
		suit_terminal(&summarizing.options);
		status = run_reading(&summarizing.reading, &summarizing.consumer);
	}
	trace_options_free(options);
	return status;
}
