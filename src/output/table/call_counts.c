#include "output/table/call_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "output/escape.h"
#include "output/table/table_output.h"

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
	[COLUMN_WALL_TOTAL] = { "wall-total", 11, " wall-total total-wall " },
	[COLUMN_WALL_SHORTEST] = { "wall-min", 8, " wall-min min-wall " },
	[COLUMN_WALL_LONGEST] = { "wall-max", 8, " wall-max max-wall " },
	[COLUMN_WALL_AVERAGE] = { "wall-avg", 11, " wall-avg avg-wall " },
	[COLUMN_CALLS] = { "calls", 9, " calls count " },
	[COLUMN_ERRORS] = { "errors", 9, " errors error " },
	[COLUMN_NAME] = { "syscall", 16, " name syscall syscall-name " },
};

struct layout {
	const struct count_options *options;
	struct call_counts counts;
	int widths[COLUMN_COUNT];
	struct buffer cell;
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

/* Returns its width. */
static int format_cell(struct layout *table, const struct call_count *row, enum count_column column)
{
	u64 figure = call_count_figure(row, column), total = table->counts.total.all.time;
	struct buffer *cell = &table->cell;

	cell->size = 0;
	if (column == COLUMN_NAME)
		add_escaped(cell, row->named.name, strlen(row->named.name), ESCAPE_OCTAL, NULL);
	else if (column >= COLUMN_CALLS)
		buffer_printf(cell, "%.*llu", column == COLUMN_CALLS, figure);
	else if (!row->is_timed)
		return 0;
	else if (column == COLUMN_PERCENT)
		buffer_printf(cell, "%.2f",
			      row == &table->counts.total
				      ? 100
				      : 100 * (double)figure / (double)(total ?: 1));
	else if (column == COLUMN_AVERAGE || column == COLUMN_WALL_AVERAGE)
		buffer_printf(cell, "%llu", figure / NS_PER_US);
	else
		buffer_printf(cell, "%.6f", (double)figure / NS_PER_SECOND);
	return (int)cell->size;
}

/* Hits have neither times nor errors. */
static bool is_shown(const struct call_count *total, enum count_column column)
{
	return total->is_timed || column == COLUMN_CALLS || column == COLUMN_NAME;
}

static const char *heading_of(const struct call_count *total, enum count_column column)
{
	return column == COLUMN_NAME && total->table == TABLE_OF_EVENTS ? "event"
									: columns[column].heading;
}

/* Without a row, the headings or a rule. */
static void add_line(struct buffer *buffer, struct layout *table, const struct call_count *row,
		     bool rule)
{
	const struct call_count *total = &table->counts.total;
	size_t count = table->options->column_count;

	for (size_t i = 0; i < count; i++) {
		enum count_column column = table->options->columns[i];
		int width = table->widths[column];

		if (!is_shown(total, column))
			continue;
		if (row)
			format_cell(table, row, column);
		if (rule)
			buffer_repeat(buffer, '-', width);
		else
			buffer_printf(buffer, "%*s",
				      column != COLUMN_NAME ? width
				      : i + 1 < count	    ? -width
							    : 0,
				      row ? buffer_text(&table->cell) : heading_of(total, column));
		buffer_add_char(buffer, ' ');
	}
	buffer->bytes[buffer->size - 1] = '\n';
}

static void add_text_table(struct buffer *buffer, struct layout *table)
{
	for (enum count_column column = 0; column < COLUMN_COUNT; column++) {
		int width = format_cell(table, &table->counts.total, column);

		for (size_t i = 0; i < table->counts.count; i++) {
			int needed = format_cell(table, &table->counts.rows[i], column);

			width = MAX(width, needed + (column == COLUMN_NAME));
		}
		table->widths[column] = MAX(width, columns[column].width);
	}
	add_line(buffer, table, NULL, false);
	add_line(buffer, table, NULL, true);
	for (size_t i = 0; i < table->counts.count; i++)
		add_line(buffer, table, &table->counts.rows[i], false);
	add_line(buffer, table, NULL, true);
	add_line(buffer, table, &table->counts.total, false);
	buffer_free(&table->cell);
}

static void add_json_row(struct buffer *buffer, const struct call_count *row, bool with_wall_time)
{
	struct arena arena = { 0 };
	struct cells cells = { VIEW_JSON, .arena = &arena };

	describe_call_count(&cells, row, with_wall_time);
	add_cells_json(buffer, &cells);
	buffer_add_char(buffer, '\n');
	arena_free(&arena);
}

void add_count_tables(struct buffer *buffer, const struct call_counter *counter)
{
	const struct count_options *options = counter->options;
	bool has_calls = false;

	for (u32 index = 0; index <= TABLE_OF_EVENTS; index++) {
		struct layout table = { options, rank_calls(counter, index) };
		bool of_events = index == TABLE_OF_EVENTS;

		for (size_t i = 0; options->json && i < table.counts.count; i++)
			add_json_row(buffer, &table.counts.rows[i], counts_need_wall_time(options));
		/* That a probe was never hit is an answer too. */
		if (!options->json && (of_events ? options->has_events : table.counts.count)) {
			if (of_events ? has_calls : abi_is_32_bit(index))
				buffer_add_text(
					buffer,
					of_events ? "\n"
						  : "System call usage summary for 32 bit mode:\n");
			add_text_table(buffer, &table);
			has_calls = true;
		}
		free(table.counts.rows);
	}
}
