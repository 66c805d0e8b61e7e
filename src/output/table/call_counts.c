#include "output/table/call_counts.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "output/table/table_output.h"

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

struct layout {
	const struct count_options *options;
	struct call_counts counts;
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

static int format_cell(char cell[CELL_SIZE], const struct layout *table,
		       const struct call_count *row, enum count_column column)
{
	u64 figure = call_count_figure(row, column), total = table->counts.total.all.time;

	switch (column) {
	case COLUMN_PERCENT:
		return snprintf(cell, CELL_SIZE, "%.2f",
				row == &table->counts.total
					? 100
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
static void add_line(struct buffer *buffer, const struct layout *table,
		     const struct call_count *row, bool rule)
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

static void add_text_table(struct buffer *buffer, struct layout *table)
{
	char cell[CELL_SIZE];

	for (enum count_column column = 0; column < COLUMN_COUNT; column++) {
		int width = MAX(columns[column].width,
				format_cell(cell, table, &table->counts.total, column));

		for (size_t i = 0; i < table->counts.count; i++) {
			int needed = format_cell(cell, table, &table->counts.rows[i], column);

			width = MAX(width, needed + (column == COLUMN_NAME));
		}
		table->widths[column] = width;
	}
	add_line(buffer, table, NULL, false);
	add_line(buffer, table, NULL, true);
	for (size_t i = 0; i < table->counts.count; i++)
		add_line(buffer, table, &table->counts.rows[i], false);
	add_line(buffer, table, NULL, true);
	add_line(buffer, table, &table->counts.total, false);
}

static void add_json_row(struct buffer *buffer, const struct call_count *row)
{
	struct arena arena = { 0 };
	struct cells cells = { VIEW_JSON, .arena = &arena };

	describe_call_count(&cells, row);
	add_cells_json(buffer, &cells);
	buffer_add_char(buffer, '\n');
	arena_free(&arena);
}

void add_count_table(struct buffer *buffer, const struct call_totals *totals,
		     const struct count_options *options, const struct call_decoder *decoder)
{
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		struct layout table = { options };

		rank_calls(&table.counts, totals, abi, options, decoder);
		for (size_t i = 0; options->json && i < table.counts.count; i++)
			add_json_row(buffer, &table.counts.rows[i]);
		if (options->json || !table.counts.count)
			continue;
		if (abi_is_32_bit(abi))
			buffer_add_text(buffer, "System call usage summary for 32 bit mode:\n");
		add_text_table(buffer, &table);
	}
}
