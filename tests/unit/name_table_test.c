/* Rows are found again by their names, also after sifting and when the table is full. */
#include "base/name_table.h"

#include <string.h>

#include "check.h"

#define NAMES 3000

struct row {
	struct named named;
	uint64_t count;
};

static uint64_t count_of(const void *row)
{
	return ((const struct row *)row)->count;
}

static bool is_odd(void *row, void *context)
{
	return count_of(row) % 2;
}

static struct row *row_of(struct name_table *table, uint64_t number)
{
	return name_table_row(table, &number, sizeof(number));
}

static void check_counting(void)
{
	static uint64_t counts[NAMES];
	struct name_table table = { sizeof(struct row) };

	for (int i = 0; i < 10 * NAMES; i++) {
		uint64_t number = random_below(NAMES);

		CHECK(row_of(&table, number)->count++ == counts[number]++);
	}

	void **ranked = name_table_ranked(&table, count_of);

	for (size_t i = 1; i < table.count; i++)
		CHECK(count_of(ranked[i - 1]) >= count_of(ranked[i]));
	free(ranked);
	name_table_sift(&table, is_odd, NULL);
	for (uint64_t number = 0; number < NAMES; number++) {
		struct row *row = row_of(&table, number);

		CHECK(row->count == (counts[number] % 2 ? counts[number] : 0));
		CHECK(table.rows[row->named.index] == row);
	}
	name_table_free(&table, NULL);
}

static void check_budget(void)
{
	struct name_table table = { sizeof(struct row), .budget = 10000 };

	for (uint64_t number = 0; number < NAMES; number++)
		row_of(&table, number)->count++;
	CHECK(table.count < 200 && row_of(&table, 0)->count == 1);
	CHECK(!strcmp(row_of(&table, NAMES)->named.name, NAME_OF_OTHERS));
	CHECK(row_of(&table, NAMES)->count == NAMES - (table.count - 1));
	name_table_free(&table, NULL);
}

int main(void)
{
	check_counting();
	check_budget();
	return 0;
}
