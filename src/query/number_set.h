/* Sets of descriptors, as strace's qualifiers spell them: [!]{N,...|all|none}. Zeroed is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct number_set {
	int *numbers;
	size_t count;
	bool inverted;
};

bool number_set_parse(struct number_set *set, const char *text);
bool number_set_has(const struct number_set *set, int number);
void number_set_free(struct number_set *set);

static inline bool number_set_is_empty(const struct number_set *set)
{
	return !set->count && !set->inverted;
}
