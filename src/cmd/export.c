/* spoor export: converts a recording for other viewers. */
#include "output/export/export.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/run/reading.h"

static const char usage[] =
	"usage: spoor export [-i FILE] --format=chrome|folded|html -o OUT [FILTERS]\n"
	"\n"
	"  spoor export -o trace.html             one page: summary, timeline and flame graph\n"
	"  spoor export -o trace.json             for Perfetto and other Trace Event viewers\n"
	"  spoor export --format=folded --weight=time   stacks for flame graph tools\n";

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

static bool settle(struct run_plan *plan, struct error *error)
{
	struct output_options *output = &plan->output;
	const char *path = output->path && strcmp(output->path, "-") != 0 ? output->path : NULL;
	const char *input = plan->reading.input;

	plan->reading.all_events = plan->reading.aggregates = true;
	output->path = path;
	output->unpaged = true;
	if (!settle_reading(plan, error))
		return false;
	if (output->export_format == EXPORT_UNCHOSEN)
		output->export_format = format_by_name(path);
	if (output->export_format == EXPORT_UNCHOSEN)
		return FAIL(error, "no format was chosen; give --format=chrome, folded or html");
	if (output->weight && output->export_format != EXPORT_FOLDED)
		return FAIL(error, "--weight is only for --format=folded; leave it out");
	if (!path && output->export_format != EXPORT_FOLDED && isatty(STDOUT_FILENO))
		return FAIL(error, "this format is not for a terminal; name a file with -o");
	if (path &&
	    (is_input(path, input ?: "trace.data") || (!input && is_input(path, "perf.data"))))
		return FAIL(error, "'%s' is the recording itself; give -o another name", path);
	return true;
}

static struct sink *open_export(struct consumer *consumer, struct error *error)
{
	const struct output_options *output = &consumer->plan->output;

	if (!consumer_open_stream(consumer, error))
		return NULL;
	if (output->export_format == EXPORT_FOLDED)
		return folded_new(consumer->info, output->weight ?: "count", &consumer->stream);
	return (output->export_format == EXPORT_HTML ? page_new : chrome_new)(consumer->info,
									      &consumer->stream);
}

static int run(const struct run_plan *plan)
{
	return run_reading(&(struct consumer){ plan, open_export });
}

const struct subcommand export_subcommand = { "export", EXPORT, usage, .settle = settle, run };
