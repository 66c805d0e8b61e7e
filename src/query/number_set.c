#include "query/number_set.h"

bool number_set_has(const struct number_set *set, int number)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->numbers[i] == number)
			return !set->inverted;
	}
	return set->inverted && number >= 0;
}
