/* Looks for signs that the optimiser has made a probe's hits differ from what the source does. */
#pragma once

#include "symbol/places/passes.h"

void add_line_doubts(struct sites *sites, struct steps *steps, int line,
		     const struct passes *passes);

/* For the copies of a function that have none of a line's sites, which are those from `first` on.
 */
void add_missing_line_doubts(struct sites *sites, size_t first, struct binary *binary,
			     const struct function *copies);

/* For all the copies of a function. */
void add_vanishing_doubt(struct sites *sites, struct binary *binary,
			 const struct function *function);

/* `first_lines` has first_line_of() for each copy, or 0. */
void add_late_start_doubts(struct sites *sites, const struct function *function,
			   const int *first_lines);

/* For the calls of a subprogram. */
void add_entry_doubts(struct sites *sites, struct body *body);

/* For an inlined call, whose start is not marked. */
void add_call_doubts(struct sites *sites, struct steps *steps, const struct passes *passes);

/* For one whose start is marked. */
void add_entry_mark_doubts(struct sites *sites, struct steps *steps);
