#include "base/name_table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

/* Roughly what a row costs in the array, the map and the allocator. */
#define ROW_OVERHEAD 48

static bool has_name(const void *value, const void *key)
{
	const struct named *row = value, *wanted = key;

	return row->size == wanted->size && !memcmp(row->name, wanted->name, row->size);
}

static struct named *add_row(struct name_table *table, const struct named *key)
{
	struct named *row = allocate(1, table->row_size + key->size + 1);

	*row = *key;
	row->name = memcpy((char *)row + table->row_size, key->name, key->size);
	row->index = table->count;
	APPEND(table->rows, table->count, row);
	hash_map_add(&table->by_name, row->hash, row);
	table->used += table->row_size + key->size + ROW_OVERHEAD;
	return row;
}

static struct named key_of(const char *name, size_t size)
{
	return (struct named){ size ? name : "", size, .hash = XXH3_64bits(name, size) };
}

void *name_table_find(const struct name_table *table, const void *name, size_t size)
{
	struct named key = key_of(name, size);

	return hash_map_search(&table->by_name, key.hash, has_name, &key);
}

void *name_table_row(struct name_table *table, const void *name, size_t size)
{
	struct named key = key_of(name, size);
	struct named *row = hash_map_search(&table->by_name, key.hash, has_name, &key);

	if (!row && name_table_is_full(table)) {
		key = key_of(NAME_OF_OTHERS, strlen(NAME_OF_OTHERS));
		row = hash_map_search(&table->by_name, key.hash, has_name, &key);
	}
	return row ?: add_row(table, &key);
}

void name_table_sift(struct name_table *table, bool (*keeps)(void *row, void *context),
		     void *context)
{
	size_t count = table->count;

	table->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct named *row = table->rows[i];

		if (keeps(row, context)) {
			row->index = table->count;
			table->rows[table->count++] = row;
		} else {
			table->used -= table->row_size + row->size + ROW_OVERHEAD;
			hash_map_delete(&table->by_name, row->hash, row);
			free(row);
		}
	}
}

static int by_weight(const void *first, const void *second, void *context)
{
	uint64_t (**weight)(const void *row) = context;
	const struct named *a = *(void *const *)first, *b = *(void *const *)second;
	uint64_t weight_a = (*weight)(a), weight_b = (*weight)(b);

	return (weight_a < weight_b) - (weight_a > weight_b) ?: strcmp(a->name, b->name);
}

void **name_table_ranked(const struct name_table *table, uint64_t (*weight)(const void *row))
{
	void **rows = allocate(table->count + 1, sizeof(void *));

	for (size_t i = 0; i < table->count; i++)
		rows[i] = table->rows[i];
	qsort_r(rows, table->count, sizeof(void *), by_weight, &weight);
	return rows;
}

void name_table_free(struct name_table *table, void (*release)(void *row))
{
	for (size_t i = 0; i < table->count; i++) {
		if (release)
			release(table->rows[i]);
		free(table->rows[i]);
	}
	free(table->rows);
	hash_map_free(&table->by_name);
}
