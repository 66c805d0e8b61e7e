/* Reads a command line, and describes a subcommand's options, by the table. */
#pragma once

#include "cmd/options/run_plan.h"

/*
 * Takes words up to NULL, and stops early at --help and the like. For trace and record, the first
 * operand ends the options.
 */
bool parse_options(struct run_plan *plan, char **words, struct error *error);

/* Prints each spelling on a line, for completion. */
void list_options(struct run_plan *plan);

/* Prints the options' part of --help. */
void describe_options(enum subcommand_bit subcommand);
