/* What puts the values of options into the run's plan. */
#pragma once

#include <limits.h>

#include "cmd/options/run_plan.h"

/* One option of a command line. */
struct given_option {
	struct run_plan *plan;
	const struct handler *handler;
	const char *name;      /* with its dashes, for errors */
	const char *value;     /* NULL if there is none */
	size_t *latest_points; /* the first of the points that the last -e named */
	struct error *error;
};

typedef bool take_function(const struct given_option *option);

struct handler {
	take_function *take;
	bool has_qualifiers; /* a value NAME=VALUE is for the row that is spelt NAME= */

	/* For those that serve several rows. */
	size_t offset; /* of a member of the plan */
	size_t size;
	u64 constant; /* or the unit of a bare number, or the offset of an array's count */
	u64 least;
	u64 most;
	const char *choices; /* words between bars, in the order of the member's enum */
};

/* In values.c: these store the value in the member. */
take_function store_nothing, store_constant, store_text, store_word, store_number, store_size,
	store_time, store_choice;

/* In event_names.c. */
take_function take_events, take_filter;

/* In sets.c. */
take_function take_calls, take_verbose, take_signals, take_statuses, take_quiet;
take_function take_descriptors, take_traced_descriptors, take_descriptor_details, take_pid_details;

take_function take_injection, take_fault;
take_function take_pids, take_tids, take_cpus, take_comms, take_time_range, take_span;
take_function take_follow, take_old_follow, take_interruptible, take_detaching_call, take_daemon;
take_function take_stacks, take_call_graph;
take_function take_string_limit, take_precision, take_clock, take_tips, take_vcpu_detail,
	take_namespaces;
take_function take_counting, take_count_order, take_count_columns, take_language, take_fields;
take_function take_probe_action, take_probe_definition, take_probe_listing;
take_function refuse_contexts;
