/* Go's calling conventions, as src/cmd/compile/abi-internal.md in its source specifies them. */
#pragma once

#include "symbol/go/functions.h"
#include "symbol/values/placed_values.h"

/* Go describes results as parameters too. */
static inline bool is_go_result(Dwarf_Die *entry)
{
	return entry_has_flag(entry, DW_AT_variable_parameter);
}

/* Without the names that the compiler makes up, such as ~r0 and .dict; those are NULL. */
const char *go_variable_name(Dwarf_Die *entry);

/* One that lives on the heap is described as &NAME, a pointer to it. */
bool go_variable_escapes(Dwarf_Die *entry);

/*
 * Takes the parameters as the function's own entry lists them, and moves the results among them to
 * `results`. Both get their places as of a stack pointer that has not moved yet, or is back.
 */
void go_place_values(const struct call_frame *frame, const struct go_function *function,
		     struct placed_values *parameters, struct placed_values *results);

/* The word with this index, from 0, if all arguments were integers. */
struct location go_argument_word(struct inspection *inspection, const struct go_function *function,
				 unsigned int index);

/* Likewise for results, but only those in registers. */
struct location go_result_word(struct inspection *inspection, const struct go_function *function,
			       unsigned int index);
