/* Prints events in the format that the plan asks for, or counts them: spoor trace and report. */
#pragma once

#include "cmd/options/run_plan.h"

/* Reports its own errors, and returns spoor's exit status. */
int run_printer(const struct run_plan *plan);
