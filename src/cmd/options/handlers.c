/* The options that do more than store one value. */
#include <ctype.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/program_name.h"
#include "base/text.h"
#include "base/time_units.h"
#include "cmd/messages.h"
#include "cmd/options/injection.h"
#include "cmd/options/values.h"
#include "event/names.h"
#include "probe/plan/point_plan.h"
#include "query/span_pairs.h"

#define COPY_LEAST 256
#define COPY_MOST MB
#define COLUMN_NAMES \
	"min-time, max-time, avg-time, wall-total, wall-min, wall-max, wall-avg, calls, errors, name"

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
	uint64_t pid;

	for (char **item = split_list(option->plan, option->value, ", \t\n"); *item; item++) {
		if (!**item)
			continue;
		if (!parse_unsigned(*item, INT_MAX, &pid) || !pid)
			return FAIL(
				option->error,
				"Invalid process id: '%s'; give a number, as ps or pgrep shows it",
				*item);
		ARENA_APPEND(&option->plan->arena, target->pids, target->pid_count, (pid_t)pid);
	}
	return target->pid_count > before || option->plan->subcommand == TRACE ||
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
	       refuse_value(
		       option, option->value,
		       "give the earlier and the later time, in ms from the start or with a unit, as in 200,350 or 1.5s,2s; either may be left out");
}

bool take_span(const struct given_option *option)
{
	ARENA_APPEND(&option->plan->arena, option->plan->spans.pairs,
		     option->plan->spans.pair_count, option->value);
	return span_pair_check(option->value, option->error);
}

bool take_old_follow(const struct given_option *option)
{
	return option->plan->follows_by_old_name = option->plan->target.with_children = true;
}

bool take_follow(const struct given_option *option)
{
	option->plan->output.file_per_thread |= !strcmp(option->value, "separately");
	return option->plan->target.with_children = true;
}

bool take_interruptible(const struct given_option *option)
{
	int word = find_choice(option, option->value, "always|anywhere|waiting|never|never_tstp");
	uint64_t level = word ?: INTERRUPT_ANYWHERE;

	if (word < 0 &&
	    (!parse_unsigned(after_spaces(option->value), INTERRUPT_NOR_SUSPEND, &level) || !level))
		return refuse_value(option, option->value,
				    "give 1 to 4, or anywhere, waiting, never or never_tstp");
	option->plan->interruptible = level;
	return true;
}

bool take_detaching_call(const struct given_option *option)
{
	option->plan->capture.detaches_at_exec = true;
	return !strcmp(option->value, "execve") ||
	       FAIL(option->error, "Syscall '%s' for -b isn't supported; only execve is",
		    option->value);
}

bool take_daemon(const struct given_option *option)
{
	int choice = read_choice(option, option->value, "grandchild|pgroup|pgrp|session");

	if (choice >= 0)
		option->plan->target.command.daemon = choice == 0   ? DAEMON_GRANDCHILD
						      : choice == 3 ? DAEMON_OWN_SESSION
								    : DAEMON_OWN_GROUP;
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
	       refuse_value(option, option->value, "use s, ms, us or ns");
}

/* What follows "KEY:", or else the whole item. */
static const char *without_key(const char *item, const char *key)
{
	return strncasecmp(item, key, strlen(key)) ? item : item + strlen(key);
}

bool take_clock(const struct given_option *option)
{
	struct strace_text_options *text = &option->plan->text;

	if (text->clock == CLOCK_NOT_SHOWN)
		text->clock = CLOCK_TIME_OF_DAY;
	for (char **item = split_list(option->plan, option->value, ","); *item; item++) {
		int format = find_choice(option, without_key(*item, "format:"), "none|time|unix");

		if (format >= 0)
			text->clock = format;
		else if (**item &&
			 !parse_precision(without_key(*item, "precision:"), &text->clock_decimals))
			return refuse_value(option, option->value,
					    "use none, time or unix, and s, ms, us or ns");
	}
	return true;
}

bool take_tips(const struct given_option *option)
{
	struct tip_options *tips = &option->plan->tips;
	uint64_t number;

	tips->format = tips->format ?: TIP_COMPACT;
	for (char **item = split_list(option->plan, option->value, ","); *item; item++) {
		int format =
			find_choice(option, without_key(*item, "format:"), "none|compact|full");
		const char *id = without_key(*item, "id:");

		if (format >= 0)
			tips->format = format;
		else if (!strcasecmp(id, "random"))
			tips->is_chosen = false;
		else if (parse_unsigned(id, INT_MAX, &number))
			*tips = (struct tip_options){ tips->format, true, number };
		else if (**item)
			return refuse_value(option, option->value,
					    "give a number or random, and none, compact or full");
	}
	return true;
}

bool take_counting(const struct given_option *option)
{
	if (option->plan->counting && option->plan->counting != option->handler->constant)
		return FAIL(
			option->error,
			"-c/--summary-only and -C/--summary are mutually exclusive; leave one out");
	option->plan->counting = option->handler->constant;
	return true;
}

bool take_count_order(const struct given_option *option)
{
	const char *name = option->value;

	option->plan->counts.order = count_column_named(name);
	return option->plan->counts.order != COLUMN_COUNT || !strcmp(name, "none") ||
	       !strcmp(name, "nothing") ||
	       FAIL(option->error, "invalid sortby: '%s'; use time, " COLUMN_NAMES " or nothing",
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
				"unknown column name: '%s'; use time-percent, total-time, " COLUMN_NAMES,
				*item);
		if (seen >> column & 1)
			return FAIL(
				option->error,
				"call summary column has been provided more than once: '%s'; leave one out",
				*item);
		counts->columns[counts->column_count++] = column;
		seen |= 1U << column;
	}
	if (!(seen >> COLUMN_NAME & 1))
		counts->columns[counts->column_count++] = COLUMN_NAME;
	return true;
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

bool take_vcpu_detail(const struct given_option *option)
{
	int choice = read_choice(option, option->value, "vcpu|vcpu+");

	option->plan->text.vcpus = VCPU_EXIT_REASON + choice;
	return choice >= 0;
}

bool take_namespaces(const struct given_option *option)
{
	option->plan->catalog.namespaces = true;
	return read_choice(option, option->value, "new") >= 0;
}

bool refuse_contexts(const struct given_option *option)
{
	return FAIL(
		option->error,
		"SELinux context printing (--secontext option) is not supported by this build of %s; leave it out, and see 'ps -Z' and 'ls -Z'",
		runs_as_strace() ? "strace" : "spoor");
}
