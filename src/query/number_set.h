/* Small sets of descriptors, pids or CPUs. Zeroed is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct number_set {
	int *numbers;
	size_t count;
	bool inverted;
};

bool number_set_has(const struct number_set *set, int number);

static inline bool number_set_is_empty(const struct number_set *set)
{
	return !set->count && !set->inverted;
}
