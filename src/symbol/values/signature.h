/* Where a function's parameters and results are, by the convention of its language. */
#pragma once

#include "symbol/values/variables.h"

/*
 * As the caller has put them, in the order of the function's own entry. They hold while the
 * function has changed neither registers nor the stack pointer.
 */
const struct placed_values *parameters_as_declared(struct variables *variables);

/* One of those, or an empty location if the compiler may have passed it otherwise. */
struct location passed_location(struct variables *variables, Dwarf_Die *parameter);

/* Whether the function has a use for it. LLVM's callers may leave any other unset. */
bool uses_parameter(struct variables *variables, Dwarf_Die *parameter);

/* For a parameter in its caller's frame. */
bool may_be_unfilled(struct variables *variables, struct variable *parameter);

/* Takes the location that the debug information gives a parameter in its caller's frame. */
struct location mend_stack_parameter(struct variables *variables, Dwarf_Die *parameter,
				     struct location described);

/* Where they are as the function returns. Only Go has more than one. */
const struct placed_values *results_of(struct variables *variables);

/* The word with this index, from 0, if all were integers. */
struct location raw_argument(struct variables *variables, unsigned int index);
struct location raw_result(struct variables *variables, unsigned int index);

/* Whether the optimiser may have dropped or changed parameters or the result. */
bool may_be_rewritten(struct variables *variables);

bool gets_every_parameter(struct variables *variables);
