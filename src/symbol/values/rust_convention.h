/*
 * Rust's calling convention is not specified, and its debug information does not say what is
 * extern "C" or #[repr(C)]. So each convention that a function may have is worked out. Where they
 * differ, the registers that the code uses decide; if they do not, the place is left empty.
 */
#pragma once

#include "symbol/values/placed_values.h"
#include "symbol/values/register_use.h"

/* For a function that the optimiser may have rewritten, and so may lack some of its result. */
#define ANY_RUST_CONVENTION (~0U)

/*
 * `scope` is the frame's function, or one that is inlined there. Returns a bit for each convention
 * that is still possible.
 */
unsigned int rust_place_parameters(const struct call_frame *frame, Dwarf_Die *scope,
				   struct data_type *result, struct placed_values *parameters);

/* By Rust's own convention; and whether the type could be #[repr(C)]. */
bool rust_passes_address(Dwarf_Die *function, struct data_type *type);
bool rust_may_be_for_c(Dwarf_Die *function, struct data_type *type);

struct location rust_result_location(const struct call_frame *frame, struct data_type *type,
				     unsigned int possible);
