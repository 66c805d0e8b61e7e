/* spoor export: converts a recording for other viewers. */
#include "output/export/export.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "cmd/commands.h"
#include "cmd/run/chosen_info.h"

static const char help[] =
	"usage: spoor export [-i FILE] --format=chrome|folded|html -o OUT [FILTERS]\n"
	"\n"
	"  spoor export -o trace.html             one page: summary, timeline and flame graph\n"
	"  spoor export -o trace.json             for Perfetto and other Trace Event viewers\n"
	"  spoor export --format=folded --weight=time   stacks for flame graph tools\n"
	"\n"
	"  -o OUT            the file to write; - or none for standard output\n"
	"  --format=FORMAT   chrome, folded or html; by default as OUT ends in .json, .folded or .html\n"
	"  --weight=WHAT     of folded stacks: count (the default), time, or a field such as bytes\n" READING_HELP;

enum export_format {
	EXPORT_CHROME,
	EXPORT_FOLDED,
	EXPORT_HTML,
	EXPORT_UNCHOSEN
};

enum {
	OPTION_FORMAT = FIRST_LONG_OPTION,
	OPTION_WEIGHT
};

struct exporting {
	struct consumer consumer;
	struct reading_options reading;
	enum export_format format;
	const char *output; /* NULL for standard output */
	const char *weight;
	struct trace_info info;
	struct stream stream;
};

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct exporting *exporting = context;

	if (option == OPTION_FORMAT)
		return TAKE_CHOICE(parser, value, "chrome|folded|html", exporting->format);
	if (option == OPTION_WEIGHT)
		exporting->weight = value;
	else
		exporting->output = strcmp(value, "-") ? value : NULL;
	return true;
}

static enum export_format format_by_name(const char *output)
{
	static const char *const endings[] = { ".json", ".folded", ".html" };
	const char *ending = output ? strrchr(output, '.') : NULL;
	enum export_format format = 0;

	while (format < EXPORT_UNCHOSEN && !(ending && !strcmp(ending, endings[format])))
		format++;
	return format;
}

static bool is_input(const char *output, const char *input)
{
	struct stat written, read;

	if (stat(output, &written) || !S_ISREG(written.st_mode))
		return false;
	if (strcmp(input, "-") ? stat(input, &read) : fstat(STDIN_FILENO, &read))
		return false;
	return written.st_dev == read.st_dev && written.st_ino == read.st_ino;
}

static bool settle_options(struct exporting *exporting, struct error *error)
{
	const char *output = exporting->output, *input = exporting->reading.input;

	if (exporting->format == EXPORT_UNCHOSEN)
		exporting->format = format_by_name(output);
	if (exporting->format == EXPORT_UNCHOSEN)
		return FAIL(error, "no format was chosen; give --format=chrome, folded or html");
	if (exporting->weight && exporting->format != EXPORT_FOLDED)
		return FAIL(error, "--weight is only for --format=folded; leave it out");
	if (!output && exporting->format != EXPORT_FOLDED && isatty(STDOUT_FILENO))
		return FAIL(error, "this format is not for a terminal; name a file with -o");
	if (output &&
	    (is_input(output, input ?: "trace.data") || (!input && is_input(output, "perf.data"))))
		return FAIL(error, "'%s' is the recording itself; give -o another name", output);
	return true;
}

static struct sink *open_output(struct consumer *consumer, const struct trace_info *info,
				struct error *error)
{
	struct exporting *exporting = container_of(consumer, struct exporting, consumer);
	struct stream *stream = &exporting->stream;

	if (!exporting->output)
		stream_open_stdout(stream, false);
	else if (!stream_open(stream, exporting->output, false, error))
		return NULL;
	exporting->info = chosen_info(info, &exporting->reading);
	if (exporting->format == EXPORT_FOLDED)
		return folded_new(&exporting->info, exporting->weight ?: "count", stream);
	return (exporting->format == EXPORT_HTML ? page_new : chrome_new)(&exporting->info, stream);
}

static bool close_output(struct consumer *consumer, struct error *error)
{
	return stream_close(&container_of(consumer, struct exporting, consumer)->stream, error);
}

int run_export(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		{ "weight", required_argument, NULL, OPTION_WEIGHT },
		{ NULL },
	};
	struct trace_options *options = trace_options_new();
	struct exporting exporting = {
		{ open_output, .close = close_output },
		{ options, .all_events = true, .descriptors = true, .shows_progress = true },
		EXPORT_UNCHOSEN,
	};
	struct error error;
	struct parser parser = { "spoor export", help, &error };
	struct grammar grammars[] = { { "o:", long_options, NULL, take_option, &exporting },
				      reading_grammar(&exporting.reading),
				      choice_grammar(options) };
	int status = 0;

	if (!parse_options(&parser, grammars, ARRAY_SIZE(grammars), argc, argv) ||
	    (!parser.done && !(refuse_operands(&parser) && settle_options(&exporting, &error))))
		status = report_error(&error);
	else if (!parser.done)
		status = run_reading(&exporting.reading, &exporting.consumer);
	trace_options_free(options);
	return status;
}
