/* Options that do not go together. The messages start with strace's words, which scripts look for.
 */
#pragma once

#include "cmd/options/run_plan.h"

/* Whether the command line has one of these spellings, which are between bars as in the table. */
bool was_given(const struct run_plan *plan, const char *spellings);

/* For the LIVE subcommands. Refuses what cannot work, and warns of what has no effect. */
bool check_conflicts(const struct run_plan *plan, struct error *error);
