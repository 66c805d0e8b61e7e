/* --tips */
#pragma once

#include <stdbool.h>

enum tip_format {
	TIP_NONE,
	TIP_COMPACT,
	TIP_FULL /* with an example */
};

struct tip_options {
	enum tip_format format;
	bool is_chosen; /* and not random */
	unsigned int number;
};

/* On stderr. */
void print_tip(const struct tip_options *options);
