/* The plans that run at a function's entry, and keep what its return shows of that moment. */
#pragma once

#include "probe/values/value_scope.h"

/* Takes the finished plans of the returns, with a scope for each. */
void add_entry_plans(struct probe_values *values, const struct value_scope *scopes);
