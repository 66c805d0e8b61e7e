/* The options that do more than store one value. */
#include <ctype.h>

#include "base/memory.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/time_units.h"
#include "cmd/messages.h"
#include "cmd/options/injection.h"
#include "cmd/options/values.h"
#include "event/names.h"
#include "probe/plan/point_plan.h"
#include "query/span_pairs.h"

#define DETAIL_PATH 0x100
#define COPY_LEAST 256
#define COPY_MOST MB

struct word {
	const char *name;
	u64 bits;
};

/* Reads [!]{WORD,...|all|none}. The table ends with a NULL name. */
static bool read_words(const struct given_option *option, const char *what,
		       const struct word *words, u64 *bits)
{
	size_t negations = strspn(option->value, "!");
	const char *list = option->value + negations;
	u64 all = 0;

	for (const struct word *word = words; word->name; word++)
		all |= word->bits;
	*bits = 0;
	for (char **item = split_list(option->plan, list, ","); *item; item++) {
		struct nearest nearest = { *item };
		const struct word *word = words;

		for (; word->name && strcasecmp(word->name, *item) != 0; word++)
			nearest_consider(&nearest, word->name);
		if (word->name || !strcmp(*item, "all"))
			*bits |= word->name ? word->bits : all;
		else if (strcmp(*item, "none") != 0 && (**item || !*list))
			return FAIL(option->error, "unknown %s '%s'; did you mean '%s'?", what,
				    *item, nearest.name);
	}
	if (negations % 2)
		*bits = all & ~*bits;
	return true;
}

bool take_calls(const struct given_option *option)
{
	return call_set_parse(member_of(option), option->value, option->error);
}

bool take_verbose(const struct given_option *option)
{
	struct call_set named;
	bool ok = call_set_parse(&named, option->value, option->error);

	call_set_copy(&option->plan->catalog.followed, &named, 0, URING_FIRST_SLOT);
	return ok;
}

bool take_signals(const struct given_option *option)
{
	struct word words[3 * SIGNAL_COUNT + 1] = { 0 }, *next = words;

	for (int i = 0; i < SIGNAL_COUNT; i++) {
		*next++ = (struct word){ signal_name(i + 1), 1ULL << i };
		*next++ = (struct word){ signal_name(i + 1) + strlen("SIG"), 1ULL << i };
		*next++ =
			(struct word){ arena_format(&option->plan->arena, "%d", i + 1), 1ULL << i };
	}
	return read_words(option, "signal", words, &option->plan->capture.signals);
}

bool take_statuses(const struct given_option *option)
{
	static const struct word words[] = {
		{ "successful", STATUS_SUCCESSFUL }, { "failed", STATUS_FAILED },
		{ "unfinished", STATUS_UNFINISHED }, { "unavailable", STATUS_UNAVAILABLE },
		{ "detached", STATUS_DETACHED },     { NULL },
	};
	u64 bits;
	bool ok = read_words(option, "status", words, &bits);

	option->plan->filter.statuses = bits;
	return ok;
}

/* The words are strace's, for whoever looks for them. */
static void warn_of_result(s64 result)
{
	if (result_is_error(result))
		print_message("Inadvertent injection of error %d is possible for retval=%llu",
			      (int)-result, (u64)result);
	else if (result_is_error((s32)result))
		print_message(
			"Inadvertent injection of error %d is possible in compat personality for retval=%llu",
			-(s32)result, (u64)result);
	else if (result != (u32)result)
		print_message(
			"Injected return value %llu will be clipped to %u in compat personality",
			(u64)result, (u32)result);
}

static bool take_tampering(const struct given_option *option, const char *qualifier)
{
	struct injections **injections = &option->plan->capture.injections;
	struct arena *arena = &option->plan->arena;

	*injections = *injections ?: arena_allocate(arena, 1, sizeof(**injections));

	const struct injection *injection =
		add_injection(*injections, qualifier, option->value, arena, option->error);

	if (injection && injection->is_success)
		warn_of_result(injection->result);
	return injection;
}

bool take_injection(const struct given_option *option)
{
	return take_tampering(option, "inject");
}

bool take_fault(const struct given_option *option)
{
	return take_tampering(option, "fault");
}

/* Takes a list too, as in -p "$(pidof x)". */
bool take_pids(const struct given_option *option)
{
	struct target_options *target = &option->plan->target;
	size_t before = target->pid_count;
	u64 pid;

	for (char **item = split_list(option->plan, option->value, ", \t\n"); *item; item++) {
		if (!**item)
			continue;
		if (!read_number(option, *item, 1, INT_MAX, &pid))
			return false;
		ARENA_APPEND(&option->plan->arena, target->pids, target->pid_count, (pid_t)pid);
	}
	return target->pid_count > before ||
	       FAIL(option->error, "%s has no pid; find one with ps or pgrep", option->name);
}

static bool read_numbers(const struct given_option *option, u64 most, bool has_ranges,
			 struct number_set *set)
{
	for (char **item = split_list(option->plan, option->value, ", "); *item; item++) {
		char *dash = has_ranges && **item ? strchr(*item + 1, '-') : NULL;
		u64 first, last;

		if (!**item && *option->value)
			continue;
		if (dash)
			*dash = '\0';
		if (!read_number(option, *item, 0, most, &first) ||
		    !read_number(option, dash ? dash + 1 : *item, first, most, &last))
			return false;
		for (; first <= last; first++)
			ARENA_APPEND(&option->plan->arena, set->numbers, set->count, (int)first);
	}
	return true;
}

bool take_tids(const struct given_option *option)
{
	return read_numbers(option, INT_MAX, false, &option->plan->reading.filter.tids);
}

bool take_cpus(const struct given_option *option)
{
	return read_numbers(option, CPU_LIMIT, true, &option->plan->reading.filter.cpus);
}

bool take_comms(const struct given_option *option)
{
	struct event_filter_options *filter = &option->plan->reading.filter;
	struct arena *arena = &option->plan->arena;

	for (char **item = split_list(option->plan, option->value, ","); *item; item++) {
		const char *start = *item + strspn(*item, " \t");
		int size = (int)strlen(start);

		while (size && isspace((u8)start[size - 1]))
			size--;
		/* A thread's name may itself start or end with a space. */
		ARENA_APPEND(arena, filter->comms, filter->comm_count, *item);
		if (size && (start != *item || start[size]))
			ARENA_APPEND(arena, filter->comms, filter->comm_count,
				     arena_format(arena, "%.*s", size, start));
	}
	return true;
}

bool take_time_range(const struct given_option *option)
{
	u64 from, until;

	option->plan->reading.times = option->value;
	return parse_time_range(option->value, NS_PER_MS, &from, &until) ||
	       FAIL(option->error,
		    "bad value '%s' for --time; give the earlier and the later time, in ms from the start or with a unit, as in 200,350 or 1.5s,2s; either may be left out",
		    option->value);
}

bool take_span(const struct given_option *option)
{
	ARENA_APPEND(&option->plan->arena, option->plan->spans.pairs,
		     option->plan->spans.pair_count, option->value);
	return span_pair_check(option->value, option->error);
}

bool take_follow(const struct given_option *option)
{
	option->plan->output.file_per_thread |= !strcmp(option->value, "separately");
	return option->plan->target.with_children = true;
}

bool take_interruptible(const struct given_option *option)
{
	static const enum interruptible levels[] = { INTERRUPT_ALWAYS, INTERRUPT_ALWAYS,
						     INTERRUPT_NEVER, INTERRUPT_NOR_SUSPEND };
	int choice =
		read_choice(option, option->value, "1|2|3|4|anywhere|waiting|never|never_tstp");

	option->plan->interruptible = levels[choice & 3];
	return choice >= 0;
}

bool take_stacks(const struct given_option *option)
{
	struct stack_options *stacks = &option->plan->stacks;
	int source = read_choice(option, option->value, "symbol|source");

	stacks->wanted = true;
	stacks->inlined |= source;
	stacks->lines |= source;
	return source >= 0;
}

/* METHOD[,SIZE], where the size is in frames for fp, as in perf. */
bool take_call_graph(const struct given_option *option)
{
	struct stack_options *stacks = &option->plan->stacks;
	const char *method = *split_list(option->plan, option->value, ",");
	const char *comma = strchr(option->value, ',');
	int choice = read_choice(option, method, "dwarf|fp");
	u64 size;

	if (!strcmp(method, "lbr"))
		return FAIL(option->error, "%s: branch records are not supported; use dwarf",
			    option->name);
	stacks->wanted = true;
	stacks->frame_pointers = choice;
	if (choice < 0 || !comma)
		return choice >= 0;

	bool ok = stacks->frame_pointers
			  ? read_number(option, comma + 1, 1, INT_MAX / 2, &size)
			  : read_size(option, comma + 1, COPY_LEAST, COPY_MOST, &size);

	*(stacks->frame_pointers ? &stacks->frame_limit : &stacks->copy_limit) = size;
	return ok;
}

bool take_descriptors(const struct given_option *option)
{
	return number_set_parse(member_of(option), option->value) ||
	       FAIL(option->error,
		    "bad set of descriptors '%s'; give numbers, such as 1,2 or !0, or 'all'",
		    option->value);
}

bool take_traced_descriptors(const struct given_option *option)
{
	option->plan->filter.by_descriptor = true;
	return take_descriptors(option);
}

bool take_descriptor_details(const struct given_option *option)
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
	bool ok = read_words(option, "detail of descriptors", words, &bits);

	option->plan->text.style.paths = bits & DETAIL_PATH;
	option->plan->catalog.details = bits & ~DETAIL_PATH;
	return ok;
}

bool take_pid_details(const struct given_option *option)
{
	static const struct word words[] = { { "comm", 1 }, { "pidns", 2 }, { NULL } };
	u64 bits;
	bool ok = read_words(option, "detail of pids", words, &bits);

	option->plan->output.comms = bits & 1;
	option->plan->text.style.outer_ids = bits & 2;
	return ok;
}

bool take_quiet(const struct given_option *option)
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
	bool ok = read_words(option, "kind of message", words, &bits);

	option->plan->text.quiet = bits;
	option->plan->quiet_given = true;
	return ok;
}

bool take_string_limit(const struct given_option *option)
{
	u64 limit;
	bool ok = read_number(option, option->value, 0, INT_MAX / 2, &limit);

	option->plan->catalog.string_limit = limit;
	option->plan->events.string_limit = limit ?: POINT_NO_BYTES;
	option->plan->string_limit_given = true;
	return ok;
}

static bool parse_precision(const char *name, unsigned int *decimals)
{
	static const char *const names[] = { "s", "ms", "us", "ns" };

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(name, names[i])) {
			*decimals = 3 * i;
			return true;
		}
	}
	return false;
}

bool take_precision(const struct given_option *option)
{
	struct time_column *column = member_of(option);

	column->shown = true;
	return parse_precision(option->value, &column->decimals) ||
	       FAIL(option->error, "unknown precision '%s'; use s, ms, us or ns", option->value);
}

bool take_clock(const struct given_option *option)
{
	struct strace_text_options *text = &option->plan->text;

	if (text->clock == CLOCK_NOT_SHOWN)
		text->clock = CLOCK_TIME_OF_DAY;
	for (char **item = split_list(option->plan, option->value, ","); *item; item++) {
		const char *format = after_prefix(*item, "format:") ?: *item;

		if (!strcmp(format, "none"))
			text->clock = CLOCK_NOT_SHOWN;
		else if (!strcmp(format, "time"))
			text->clock = CLOCK_TIME_OF_DAY;
		else if (!strcmp(format, "unix"))
			text->clock = CLOCK_UNIX;
		else if (**item && !parse_precision(after_prefix(*item, "precision:") ?: *item,
						    &text->clock_decimals))
			return FAIL(
				option->error,
				"unknown form of time '%s'; use none, time or unix, and s, ms, us or ns",
				*item);
	}
	return true;
}

bool take_counting(const struct given_option *option)
{
	if (option->plan->counting && option->plan->counting != option->handler->constant)
		return FAIL(option->error, "-c and -C exclude each other; leave one out");
	option->plan->counting = option->handler->constant;
	return true;
}

bool take_count_order(const struct given_option *option)
{
	const char *name = option->value;

	option->plan->counts.order = count_column_named(name);
	return option->plan->counts.order != COLUMN_COUNT || !strcmp(name, "none") ||
	       !strcmp(name, "nothing") ||
	       FAIL(option->error,
		    "unknown order '%s'; use time, min-time, max-time, avg-time, calls, errors, name or nothing",
		    name);
}

bool take_count_columns(const struct given_option *option)
{
	struct count_options *counts = &option->plan->counts;
	unsigned int seen = 0;

	counts->column_count = 0;
	for (char **item = split_list(option->plan, option->value, ","); *item; item++) {
		enum count_column column = count_column_named(*item);

		if (column == COLUMN_COUNT)
			return FAIL(
				option->error,
				"unknown column '%s'; use time-percent, total-time, min-time, max-time, avg-time, calls, errors or name",
				*item);
		if (seen >> column & 1)
			return FAIL(option->error, "the column '%s' is named twice; leave one out",
				    *item);
		counts->columns[counts->column_count++] = column;
		seen |= 1U << column;
	}
	if (!(seen >> COLUMN_NAME & 1))
		counts->columns[counts->column_count++] = COLUMN_NAME;
	return option->plan->columns_given = true;
}

bool take_language(const struct given_option *option)
{
	int choice = read_choice(option, option->value, LANGUAGE_CHOICES "|py|pl");

	option->plan->script.skeleton = choice < 0 ? NULL : &languages[choice % LANGUAGE_COUNT];
	return choice >= 0;
}

bool take_fields(const struct given_option *option)
{
	option->plan->script.fields_given = true;
	return perf_columns_parse(&option->plan->script.text.columns, option->value, option->error);
}

bool take_probe_action(const struct given_option *option)
{
	struct probe_options *probe = &option->plan->probe;
	struct probe_action action = { (char)option->handler->constant, option->value,
				       probe->program };

	ARENA_APPEND(&option->plan->arena, probe->actions, probe->action_count, action);
	return true;
}

bool take_probe_definition(const struct given_option *option)
{
	option->plan->probe.dry_run = true;
	return take_probe_action(option);
}

bool take_probe_listing(const struct given_option *option)
{
	struct probe_options *probe = &option->plan->probe;

	probe->listing = (char)option->handler->constant;
	probe->glob = option->value ?: probe->glob;
	return true;
}

bool refuse_option(const struct given_option *option)
{
	return FAIL(option->error, "%s is not supported; use strace for it", option->name);
}

bool refuse_qualifier(const struct given_option *option)
{
	return FAIL(option->error, "-e %s= (%s) is not supported; use strace for it",
		    option->name + strlen("--"), option->name);
}
