#include "output/call_counts.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"

#define CELL_SIZE 48

static const struct {
	const char *heading;
	int width;
	const char *names; /* each between spaces */
} columns[COLUMN_COUNT] = {
	[COLUMN_PERCENT] = { "% time", 6, " time time-percent " },
	[COLUMN_TOTAL] = { "seconds", 11, " total-time time-total " },
	[COLUMN_SHORTEST] = { "shortest", 8, " min-time shortest time-min " },
	[COLUMN_LONGEST] = { "longest", 8, " max-time longest time-max " },
	[COLUMN_AVERAGE] = { "usecs/call", 11, " avg-time time-avg " },
	[COLUMN_CALLS] = { "calls", 9, " calls count " },
	[COLUMN_ERRORS] = { "errors", 9, " errors error " },
	[COLUMN_NAME] = { "syscall", 16, " name syscall syscall-name " },
};

struct row {
	const char *name;
	u32 slot;
	u64 errors;
	struct call_totals all;
};

struct table {
	const struct count_options *options;
	struct row rows[CALL_SLOTS];
	size_t row_count;
	struct row total;
	int widths[COLUMN_COUNT];
};

enum count_column count_column_named(const char *name)
{
	char *word = format_string(" %s ", name);
	enum count_column column = 0;

	for (char *c = word; (c = strchr(c, '_'));)
		*c = '-';
	while (column < COLUMN_COUNT && (strchr(name, ' ') || !strstr(columns[column].names, word)))
		column++;
	free(word);
	return column;
}

static u64 figure_of(const struct row *row, enum count_column column)
{
	switch (column) {
	case COLUMN_SHORTEST:
		return row->all.shortest;
	case COLUMN_LONGEST:
		return row->all.longest;
	case COLUMN_AVERAGE:
		return row->all.time / row->all.calls;
	case COLUMN_CALLS:
		return row->all.calls;
	case COLUMN_ERRORS:
		return row->errors;
	default:
		return row->all.time;
	}
}

static int compare_rows(const void *first, const void *second, void *context)
{
	enum count_column order = *(const enum count_column *)context;
	const struct row *a = first, *b = second;

	if (order == COLUMN_NAME)
		return strcmp(a->name, b->name);
	if (order == COLUMN_COUNT || figure_of(a, order) == figure_of(b, order))
		return (int)(a->slot - b->slot);
	return figure_of(a, order) > figure_of(b, order) ? -1 : 1;
}

static u64 less(u64 time, u64 overhead)
{
	return time - MIN(time, overhead);
}

static void gather_rows(struct table *table, const struct call_totals *totals, u32 abi,
			const struct call_decoder *decoder)
{
	u64 overhead = table->options->overhead;
	enum count_column order = table->options->order;

	for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
		const struct call_totals *failed = &totals[call_totals_index(abi, slot, true)];
		struct row row = {
			decoder->name(decoder, &(struct entry_record){ .slot = slot, .abi = abi }),
			slot,
			failed->calls,
			totals[call_totals_index(abi, slot, false)],
		};

		call_totals_add(&row.all, failed);
		if (!row.all.calls || !row.name)
			continue;
		row.all.time = less(row.all.time, overhead * row.all.calls);
		row.all.shortest = less(row.all.shortest, overhead);
		row.all.longest = less(row.all.longest, overhead);
		table->rows[table->row_count++] = row;
		table->total.errors += row.errors;
		call_totals_add(&table->total.all, &row.all);
	}
	qsort_r(table->rows, table->row_count, sizeof(struct row), compare_rows, &order);
}

static int format_cell(char cell[CELL_SIZE], const struct table *table, const struct row *row,
		       enum count_column column)
{
	u64 figure = figure_of(row, column), total = table->total.all.time;

	switch (column) {
	case COLUMN_PERCENT:
		return snprintf(cell, CELL_SIZE, "%.2f",
				row == &table->total ? 100
						     : 100 * (double)figure / (double)(total ?: 1));
	case COLUMN_AVERAGE:
		return snprintf(cell, CELL_SIZE, "%llu", figure / NS_PER_US);
	case COLUMN_CALLS:
	case COLUMN_ERRORS:
		return snprintf(cell, CELL_SIZE, "%.0llu", figure);
	case COLUMN_NAME:
		return snprintf(cell, CELL_SIZE, "%s", row->name);
	default:
		return snprintf(cell, CELL_SIZE, "%.6f", (double)figure / NS_PER_SECOND);
	}
}

/* Without a row, the headings or a rule. */
static void add_line(struct buffer *buffer, const struct table *table, const struct row *row,
		     bool rule)
{
	size_t count = table->options->column_count;

	for (size_t i = 0; i < count; i++) {
		enum count_column column = table->options->columns[i];
		int width = table->widths[column];
		char cell[CELL_SIZE];

		if (row)
			format_cell(cell, table, row, column);
		if (rule)
			buffer_repeat(buffer, '-', width);
		else
			buffer_printf(buffer, "%*s",
				      column != COLUMN_NAME ? width
				      : i + 1 < count	    ? -width
							    : 0,
				      row ? cell : columns[column].heading);
		buffer_add_char(buffer, i + 1 < count ? ' ' : '\n');
	}
}

static void add_text_table(struct buffer *buffer, struct table *table)
{
	char cell[CELL_SIZE];

	for (enum count_column column = 0; column < COLUMN_COUNT; column++) {
		int width =
			MAX(columns[column].width, format_cell(cell, table, &table->total, column));

		for (size_t i = 0; i < table->row_count; i++) {
			int needed = format_cell(cell, table, &table->rows[i], column);

			width = MAX(width, needed + (column == COLUMN_NAME));
		}
		table->widths[column] = width;
	}
	add_line(buffer, table, NULL, false);
	add_line(buffer, table, NULL, true);
	for (size_t i = 0; i < table->row_count; i++)
		add_line(buffer, table, &table->rows[i], false);
	add_line(buffer, table, NULL, true);
	add_line(buffer, table, &table->total, false);
}

static void add_json_rows(struct buffer *buffer, const struct table *table, u32 abi)
{
	char abi_key[32] = "";

	if (abi_is_32_bit(abi))
		snprintf(abi_key, sizeof(abi_key), ",\"abi\":\"%s\"", abi_name(abi));
	for (const struct row *row = table->rows; row < table->rows + table->row_count; row++)
		buffer_printf(
			buffer,
			"{\"kind\":\"count\",\"name\":\"%s\"%s,\"calls\":%llu,\"errors\":%llu,\"total\":%llu,\"shortest\":%llu,\"longest\":%llu}\n",
			row->name, abi_key, row->all.calls, row->errors, row->all.time,
			row->all.shortest, row->all.longest);
}

void add_count_table(struct buffer *buffer, const struct call_totals *totals,
		     const struct count_options *options, const struct call_decoder *decoder)
{
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		struct table table = { options, .total.name = "total" };

		gather_rows(&table, totals, abi, decoder);
		if (options->json) {
			add_json_rows(buffer, &table, abi);
		} else if (table.row_count) {
			if (abi_is_32_bit(abi))
				buffer_add_text(buffer,
						"System call usage summary for 32 bit mode:\n");
			add_text_table(buffer, &table);
		}
	}
}
