/* Parameters or results, with the places that a calling convention gives them. */
#pragma once

#include "symbol/values/call_frame.h"

struct placed_value {
	Dwarf_Die entry;  /* zeroed for a result that has none */
	const char *name; /* or NULL */
	struct data_type *type;
	struct location location; /* empty unless it is certain */
};

struct placed_values {
	struct placed_value *items;
	size_t count;
};
