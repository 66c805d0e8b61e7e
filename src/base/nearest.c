#include "base/nearest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST 64

/* Edits needed, where swapping two neighbours is one and case does not count. */
static size_t distance(const char *a, const char *b)
{
	size_t a_size = strnlen(a, LONGEST), b_size = strnlen(b, LONGEST);
	unsigned char cost[LONGEST + 1][LONGEST + 1] = { 0 };

	for (size_t i = 0; i <= a_size; i++) {
		for (size_t j = 0; j <= b_size; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			int best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) !=
							 tolower((unsigned char)b[j - 1]));

			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_size][b_size];
}

void nearest_consider(struct nearest *nearest, const char *name)
{
	/* Of equally near names, the one that is as long as the typed one wins. */
	size_t score =
		2 * distance(nearest->typed, name) + (strlen(name) != strlen(nearest->typed));

	if (!nearest->name || score < nearest->distance) {
		nearest->name = name;
		nearest->distance = score;
	}
}
