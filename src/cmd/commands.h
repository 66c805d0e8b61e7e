/* The subcommands. Each returns spoor's exit status; argv[0] is not looked at. */
#pragma once

#include "base/error.h"

int run_trace(int argc, char **argv);
int run_record(int argc, char **argv);
int run_report(int argc, char **argv);
int run_summary(int argc, char **argv);
int run_script(int argc, char **argv);
int run_export(int argc, char **argv);
int run_probe(int argc, char **argv);
int run_list(int argc, char **argv);
int run_doctor(int argc, char **argv);

/* Prints the error, and returns the status for it. */
int report_error(const struct error *error);
