#include "cmd/options/trace_qualifiers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "cmd/options/event_names.h"
#include "event/names.h"

#define DETAIL_PATH 0x100

struct word {
	const char *name;
	u64 bits;
};

/* Parses [!]{WORD,...|all|none}. The table ends with a NULL name. */
static bool parse_words(const char *what, const struct word *words, const char *text, u64 *bits,
			struct error *error)
{
	size_t negations = strspn(text, "!");
	char *items = format_string("%s", text + negations), *rest = items;
	u64 all = 0;
	bool ok = true;

	for (const struct word *word = words; word->name; word++)
		all |= word->bits;
	*bits = 0;
	for (const char *item; ok && (item = strsep(&rest, ","));) {
		struct nearest nearest = { item };
		const struct word *word = words;

		for (; word->name && strcasecmp(word->name, item) != 0; word++)
			nearest_consider(&nearest, word->name);
		if (word->name || !strcmp(item, "all"))
			*bits |= word->name ? word->bits : all;
		else if (strcmp(item, "none") != 0 && (*item || !text[negations]))
			ok = FAIL(error, "unknown %s '%s'; did you mean '%s'?", what, item,
				  nearest.name);
	}
	free(items);
	if (negations % 2)
		*bits = all & ~*bits;
	return ok;
}

static bool apply_abbrev(struct trace_options *options, const char *value, struct error *error)
{
	return call_set_parse(&options->catalog.abbreviated, value, error);
}

static bool apply_verbose(struct trace_options *options, const char *value, struct error *error)
{
	struct call_set named;
	bool ok = call_set_parse(&named, value, error);

	call_set_copy(&options->catalog.followed, &named, 0, URING_FIRST_SLOT);
	return ok;
}

static bool apply_raw(struct trace_options *options, const char *value, struct error *error)
{
	return call_set_parse(&options->catalog.raw, value, error);
}

static bool apply_signal(struct trace_options *options, const char *value, struct error *error)
{
	struct word words[3 * SIGNAL_COUNT + 1] = { 0 }, *next = words;
	char numbers[SIGNAL_COUNT][12];

	for (int i = 0; i < SIGNAL_COUNT; i++) {
		snprintf(numbers[i], sizeof(numbers[i]), "%d", i + 1);
		*next++ = (struct word){ signal_name(i + 1), 1ULL << i };
		*next++ = (struct word){ signal_name(i + 1) + strlen("SIG"), 1ULL << i };
		*next++ = (struct word){ numbers[i], 1ULL << i };
	}
	return parse_words("signal", words, value, &options->capture.signals, error);
}

static bool apply_status(struct trace_options *options, const char *value, struct error *error)
{
	static const struct word words[] = {
		{ "successful", STATUS_SUCCESSFUL }, { "failed", STATUS_FAILED },
		{ "unfinished", STATUS_UNFINISHED }, { "unavailable", STATUS_UNAVAILABLE },
		{ "detached", STATUS_DETACHED },     { NULL },
	};
	u64 bits;
	bool ok = parse_words("status", words, value, &bits, error);

	options->filter.statuses = bits;
	return ok;
}

static bool apply_quiet(struct trace_options *options, const char *value, struct error *error)
{
	static const struct word words[] = {
		{ "attach", QUIET_ATTACH },
		{ "exit", QUIET_EXIT },
		{ "exits", QUIET_EXIT },
		{ "path-resolution", QUIET_PATH_RESOLUTION },
		{ "personality", QUIET_PERSONALITY },
		{ "thread-execve", QUIET_THREAD_EXECVE },
		{ "superseded", QUIET_THREAD_EXECVE },
		{ NULL },
	};
	u64 bits;
	bool ok = parse_words("kind of message", words, value, &bits, error);

	options->text.quiet = bits;
	options->quiet_given = true;
	return ok;
}

static bool apply_decode_fds(struct trace_options *options, const char *value, struct error *error)
{
	static const struct word words[] = {
		{ "path", DETAIL_PATH },
		{ "dev", DETAIL_DEVICE },
		{ "eventfd", DETAIL_EVENTFD },
		{ "pidfd", DETAIL_PIDFD },
		{ "socket", DETAIL_SOCKET },
		{ "signalfd", DETAIL_SIGNALFD },
		{ NULL },
	};
	u64 bits;
	bool ok = parse_words("detail of descriptors", words, value, &bits, error);

	options->text.style.paths = bits & DETAIL_PATH;
	options->catalog.details = bits & ~DETAIL_PATH;
	return ok;
}

static bool apply_decode_pids(struct trace_options *options, const char *value, struct error *error)
{
	static const struct word words[] = { { "comm", 1 }, { "pidns", 2 }, { NULL } };
	u64 bits;

	if (!parse_words("detail of pids", words, value, &bits, error))
		return false;
	options->comms = bits & 1;
	options->text.style.outer_ids = bits & 2;
	return true;
}

static bool parse_descriptors(struct number_set *set, const char *value, struct error *error)
{
	return number_set_parse(set, value) ||
	       FAIL(error, "bad set of descriptors '%s'; give numbers, such as 1,2 or !0, or 'all'",
		    value);
}

static bool apply_read(struct trace_options *options, const char *value, struct error *error)
{
	return parse_descriptors(&options->text.dumped_reads, value, error);
}

static bool apply_write(struct trace_options *options, const char *value, struct error *error)
{
	return parse_descriptors(&options->text.dumped_writes, value, error);
}

static bool apply_trace_fds(struct trace_options *options, const char *value, struct error *error)
{
	options->filter.by_descriptor = true;
	return parse_descriptors(&options->filter.descriptors, value, error);
}

static const struct {
	const char *names[4];
	bool (*apply)(struct trace_options *options, const char *value, struct error *error);
} qualifiers[] = {
	{ { "trace", "t" }, name_events },
	{ { "trace-fds", "trace-fd", "fds", "fd" }, apply_trace_fds },
	{ { "abbrev", "a" }, apply_abbrev },
	{ { "verbose", "v" }, apply_verbose },
	{ { "raw", "x" }, apply_raw },
	{ { "signal", "signals", "s" }, apply_signal },
	{ { "status" }, apply_status },
	{ { "quiet", "silent", "silence", "q" }, apply_quiet },
	{ { "read", "reads", "r" }, apply_read },
	{ { "write", "writes", "w" }, apply_write },
	{ { "decode-fds", "decode-fd" }, apply_decode_fds },
	{ { "decode-pids", "decode-pid" }, apply_decode_pids },
	{ { "inject", "fault", "kvm", "namespace" }, NULL },
};

bool apply_qualifier(struct trace_options *options, const char *qualifier, const char *value,
		     struct error *error)
{
	struct nearest nearest = { qualifier };

	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++) {
		const char *const *names = qualifiers[i].names;

		for (size_t j = 0; j < ARRAY_SIZE(qualifiers[i].names) && names[j]; j++) {
			if (strcmp(names[j], qualifier) != 0)
				nearest_consider(&nearest, names[j]);
			else if (qualifiers[i].apply)
				return qualifiers[i].apply(options, value, error);
			else
				return FAIL(error,
					    "-e %s= (--%s) is not supported; use strace for it",
					    qualifier, qualifier);
		}
	}
	return FAIL(error, "unknown qualifier '%s='; did you mean '%s='?", qualifier, nearest.name);
}

bool apply_expression(struct trace_options *options, const char *expression, struct error *error)
{
	int size = (int)strspn(expression, "abcdefghijklmnopqrstuvwxyz-_");

	if (expression[size] != '=')
		return name_events(options, expression, error);

	char *qualifier = format_string("%.*s", size, expression);
	bool ok = apply_qualifier(options, qualifier, expression + size + 1, error);

	free(qualifier);
	return ok;
}

bool apply_summary_columns(struct count_options *counts, const char *list, struct error *error)
{
	char *items = format_string("%s", list), *rest = items;
	unsigned int seen = 0;
	bool ok = true;

	counts->column_count = 0;
	for (const char *item; ok && (item = strsep(&rest, ","));) {
		enum count_column column = count_column_named(item);

		if (column == COLUMN_COUNT)
			ok = FAIL(
				error,
				"unknown column '%s'; use time-percent, total-time, min-time, max-time, avg-time, calls, errors or name",
				item);
		else if (seen >> column & 1)
			ok = FAIL(error, "the column '%s' is named twice; leave one out", item);
		else
			counts->columns[counts->column_count++] = column;
		seen |= 1U << column;
	}
	free(items);
	if (ok && !(seen >> COLUMN_NAME & 1))
		counts->columns[counts->column_count++] = COLUMN_NAME;
	return ok;
}

bool parse_precision(const char *name, unsigned int *decimals, struct error *error)
{
	static const char *const names[] = { "s", "ms", "us", "ns" };

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(name, names[i])) {
			*decimals = 3 * i;
			return true;
		}
	}
	return FAIL(error, "unknown precision '%s'; use s, ms, us or ns", name);
}

static const char *without_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

bool apply_absolute_timestamps(struct strace_text_options *text, const char *list,
			       struct error *error)
{
	char *items = format_string("%s", list), *rest = items;
	bool ok = true;

	if (text->clock == CLOCK_NOT_SHOWN)
		text->clock = CLOCK_TIME_OF_DAY;
	for (const char *item; ok && (item = strsep(&rest, ","));) {
		const char *format = without_prefix(item, "format:");

		if (!strcmp(format, "none"))
			text->clock = CLOCK_NOT_SHOWN;
		else if (!strcmp(format, "time"))
			text->clock = CLOCK_TIME_OF_DAY;
		else if (!strcmp(format, "unix"))
			text->clock = CLOCK_UNIX;
		else if (*item && !parse_precision(without_prefix(item, "precision:"),
						   &text->clock_decimals, error))
			ok = FAIL(
				error,
				"unknown form of time '%s'; use none, time or unix, and s, ms, us or ns",
				item);
	}
	free(items);
	return ok;
}
