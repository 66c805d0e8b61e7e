/* The subcommands, each from a file of its own. Their options are in options/table.c. */
#pragma once

#include "cmd/options/run_plan.h"

struct subcommand {
	const char *name;
	enum subcommand_bit bit;
	const char *usage;    /* for --help: the synopsis, a blank line, and examples */
	const char *epilogue; /* after the options there, or NULL */

	/* If set, looks at the words before they are parsed, and may end them early. */
	void (*split)(struct run_plan *plan, char **words);

	/* Refuses options that conflict, and works out what follows from them together. */
	bool (*settle)(struct run_plan *plan, struct error *error);

	/* Reports its own errors, and returns spoor's exit status. */
	int (*run)(const struct run_plan *plan);
};

extern const struct subcommand trace_subcommand, record_subcommand, report_subcommand,
	summary_subcommand, script_subcommand, export_subcommand, probe_subcommand, list_subcommand,
	doctor_subcommand;
