/* Percentiles are exact for few values and close for many, whatever their sizes. */
#include "analysis/distribution.h"

#include "check.h"

#define MOST_VALUES 20000

static int by_value(const void *first, const void *second)
{
	return (*(const u64 *)first > *(const u64 *)second) -
	       (*(const u64 *)first < *(const u64 *)second);
}

static void check_values(size_t count, unsigned int bits)
{
	static u64 values[MOST_VALUES];
	struct distribution distribution = { 0 };

	for (size_t i = 0; i < count; i++) {
		values[i] = random_bits() >> (63 - random_below(bits));
		distribution_add(&distribution, values[i]);
	}
	qsort(values, count, sizeof(u64), by_value);
	CHECK(distribution.count == count && distribution.most == values[count - 1]);
	for (unsigned int percent = 1; percent <= 100; percent += 7) {
		size_t rank = 1;

		while (rank * 100 < count * percent)
			rank++;

		u64 truth = values[rank - 1],
		    found = distribution_percentile(&distribution, percent);

		CHECK((found > truth ? found - truth : truth - found) <=
		      (count <= EXACT_VALUE_LIMIT ? 0 : truth / 250));
	}
	distribution_free(&distribution);
}

int main(void)
{
	const size_t counts[] = {
		1, 2, 100, EXACT_VALUE_LIMIT, EXACT_VALUE_LIMIT + 1, MOST_VALUES
	};

	for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
		for (unsigned int bits = 1; bits <= 64; bits += 9)
			check_values(counts[i], bits);
	}
	return 0;
}
