/* Finds rows by their names, which are any bytes. A table needs only its `row_size` to be empty. */
#pragma once

#include "base/hash_map.h"

/* The first member of each row. */
struct named {
	const char *name; /* with a NUL after it */
	uint32_t size;
	uint32_t index; /* in `rows` */
	uint64_t hash;
};

struct name_table {
	size_t row_size;
	size_t budget; /* of memory, in bytes; 0 for no limit */
	size_t used;
	void **rows; /* in the order of their making */
	size_t count;
	struct hash_map by_name;
};

#define NAME_OF_OTHERS "(others)"

/*
 * Finds the row, or makes a zeroed one. Once the table is full, new names share the row that is
 * called NAME_OF_OTHERS. Rows never move.
 */
void *name_table_row(struct name_table *table, const void *name, size_t size);

/* NULL if there is none. */
void *name_table_find(const struct name_table *table, const void *name, size_t size);

static inline bool name_table_is_full(const struct name_table *table)
{
	return table->budget && table->used >= table->budget;
}

/* Frees the rows for which `keeps` is false. */
void name_table_sift(struct name_table *table, bool (*keeps)(void *row, void *context),
		     void *context);

/* A copy of `rows` to be freed, with the heaviest first and equal ones by name. */
void **name_table_ranked(const struct name_table *table, uint64_t (*weight)(const void *row));

/* `release`, if there is one, frees what a row points to. */
void name_table_free(struct name_table *table, void (*release)(void *row));
