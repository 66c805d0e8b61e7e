/* A table as lines of aligned figures, each with its words and its label at the end. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/process_tree.h"
#include "output/escape.h"
#include "output/table/table_output.h"

#define CELL_WIDTH 9
#define SHARES_SHOWN 3
#define DEEPEST_INDENT 10
#define ELLIPSIS "..."
#define ELLIPSIS_SIZE (sizeof(ELLIPSIS) - 1)

/* Three significant digits and a unit. `units` ends with NULL; each is a thousand of the last. */
static void add_scaled(struct buffer *buffer, u64 number, const char *const *units)
{
	double value = (double)number;

	if (!number)
		return buffer_add_char(buffer, '0');
	if (number < 1000)
		return buffer_printf(buffer, "%llu %s", number, *units);
	for (; value >= 999.5 && units[1]; units++)
		value /= 1000;
	buffer_printf(buffer, "%.*f %s", value < 9.995 ? 2 : value < 99.95, value, *units);
}

static void add_duration(struct buffer *buffer, u64 nanoseconds)
{
	add_scaled(buffer, nanoseconds, (const char *[]){ "ns", "us", "ms", "s", NULL });
}

/* Bytes from outside, made safe for a terminal. */
static void add_name(struct buffer *buffer, const char *name)
{
	/* It is not between quotes, so its own need no backslash. */
	for (const char *quote; (quote = strchr(name, '"')); name = quote + 1) {
		add_escaped(buffer, name, quote - name, ESCAPE_OCTAL, NULL);
		buffer_add_char(buffer, '"');
	}
	add_escaped(buffer, name, strlen(name), ESCAPE_OCTAL, NULL);
}

/* Makes the line so far exactly this wide. */
static void fit_line(struct sheet *sheet, size_t width)
{
	struct buffer *buffer = sheet->buffer;
	size_t end = sheet->line_start + width;

	if (buffer->size <= end)
		return buffer_repeat(buffer, ' ', end - buffer->size);
	buffer->size = end - ELLIPSIS_SIZE;
	buffer_add_text(buffer, ELLIPSIS);
}

static size_t excess_of(const struct sheet *sheet)
{
	size_t size = sheet->buffer->size - sheet->line_start;

	return sheet->width && size > sheet->width ? size - sheet->width : 0;
}

static void end_line(struct sheet *sheet)
{
	struct buffer *buffer = sheet->buffer;

	while (buffer->size > sheet->line_start && buffer->bytes[buffer->size - 1] == ' ')
		buffer->size--;
	if (excess_of(sheet))
		fit_line(sheet, sheet->width);
	buffer_add_char(buffer, '\n');
	sheet->line_start = buffer->size;
}

/* If the line is too long, shortens what was added since `start`. */
static void cut_middle(struct sheet *sheet, size_t start)
{
	size_t size = sheet->buffer->size - start, excess = excess_of(sheet);

	if (excess && excess + ELLIPSIS_SIZE < size) {
		size_t kept = size - excess - ELLIPSIS_SIZE, head = kept / 3;
		char *gap = sheet->buffer->bytes + start + head;

		memset(gap, '.', ELLIPSIS_SIZE);
		memmove(gap + ELLIPSIS_SIZE, gap + ELLIPSIS_SIZE + excess, kept - head);
		sheet->buffer->size -= excess;
	}
}

static void add_title(struct sheet *sheet, const char *title, size_t shown, size_t total)
{
	struct buffer *buffer = sheet->buffer;

	buffer_printf(buffer, sheet->bold ? "\n\33[1m%s\33[0m" : "\n%s", title);
	if (shown < total)
		buffer_printf(buffer, " (%zu of %zu)", shown, total);
	buffer_add_char(buffer, '\n');
	sheet->line_start = buffer->size;
}

static void add_tree_label(struct buffer *buffer, const struct tree_line *line)
{
	const struct thread_row *row = line->first;
	const char *arguments = row && row->command ? strchr(row->command, ' ') : NULL;

	buffer_repeat(buffer, ' ', 2 + 2 * MIN(line->depth, DEEPEST_INDENT));
	if (!row)
		return buffer_printf(buffer, "%llu more thread%s", line->count,
				     line->count == 1 ? "" : "s");
	if (line->depth > DEEPEST_INDENT)
		buffer_printf(buffer, "[%u] ", line->depth);
	if (line->count == 1)
		buffer_printf(buffer, "%u ", row->tid);
	else
		buffer_printf(buffer, "%llu x ", line->count);
	buffer_add_text(buffer, row->is_process ? "" : "{");
	add_name(buffer, row->comm);
	buffer_add_text(buffer, row->is_process ? "" : "}");
	if (line->count == 1 && arguments)
		add_name(buffer, arguments);
}

static int longest_first(const void *first, const void *second)
{
	const struct cell *a = first, *b = second;

	return (a->number < b->number) - (a->number > b->number) ?: strcmp(a->key, b->key);
}

/* Those that matter: a hundredth of the longest, or more. */
static void add_shares(struct sheet *sheet, struct cells *shares)
{
	if (shares->count)
		qsort(shares->all, shares->count, sizeof(*shares->all), longest_first);
	for (size_t i = 0; i < shares->count && shares->all[i].number; i++) {
		if (!sheet->is_full &&
		    (i == SHARES_SHOWN || shares->all[i].number < shares->all[0].number / 100))
			break;
		buffer_printf(sheet->buffer, "%s%s ", i ? ", " : "", shares->all[i].key);
		add_duration(sheet->buffer, shares->all[i].number);
	}
}

static void add_value(struct sheet *sheet, const struct cell *cell)
{
	struct buffer *buffer = sheet->buffer;

	switch (cell->type) {
	case CELL_DURATION:
		return add_duration(buffer, cell->number);
	case CELL_MOMENT: /* as report prints it and --time takes it */
		return buffer_printf(buffer, "%.3f",
				     (double)(s64)(cell->number - sheet->origin) / 1e6);
	case CELL_SIZE:
		return add_scaled(buffer, cell->number,
				  (const char *[]){ "B", "kB", "MB", "GB", "TB", NULL });
	case CELL_PERCENT:
		return buffer_printf(buffer, "%.1f%%", cell->real);
	case CELL_REAL:
		return buffer_printf(buffer, "%.10g", cell->real);
	case CELL_WORD:
	case CELL_NAME:
		return add_name(buffer, cell->text);
	case CELL_SAFE_TEXT:
		return buffer_add_text(buffer, cell->text);
	case CELL_OBJECT:
		return add_shares(sheet, cell->members);
	default:
		return buffer_add_unsigned(buffer, cell->number);
	}
}

static void add_note(struct sheet *sheet, const struct cell *cell)
{
	for (const char *next = cell->note; *next; next++) {
		if (*next == '%')
			add_value(sheet, cell);
		else if (*next == '\n')
			end_line(sheet);
		else if (*next == '\t')
			fit_line(sheet, CELL_WIDTH + 2);
		else if (*next == '{' && cell->number == 1)
			next = strchr(next, '}');
		else if (*next != '{' && *next != '}')
			buffer_add_char(sheet->buffer, *next);
	}
}

static bool is_figure(const struct cell *cell)
{
	return cell->heading && cell->type <= CELL_LAST_FIGURE;
}

static void add_cell(struct sheet *sheet, const struct cell *cell, bool as_heading)
{
	struct buffer *buffer = sheet->buffer;
	size_t start = buffer->size;

	if (as_heading || cell->absent)
		buffer_add_text(buffer, as_heading ? cell->heading : "-");
	else
		add_value(sheet, cell);

	size_t size = buffer->size - start, width = is_figure(cell) ? CELL_WIDTH : cell->width;
	size_t gap = size < width ? width - size : 1;

	if (is_figure(cell) || cell->type == CELL_WORD)
		buffer_repeat(buffer, ' ', gap);
	if (is_figure(cell)) { /* it goes to the right */
		memmove(buffer->bytes + start + gap, buffer->bytes + start, size);
		memset(buffer->bytes + start, ' ', gap);
	}
}

/* `shown` has a bit for each figure of the row. */
static void add_line(struct sheet *sheet, const struct cells *row, u64 shown, bool as_headings)
{
	const struct cell *end = row->all + row->count;
	size_t cut_from = 0;

	if (row->all->type == CELL_TREE_LINE) {
		if (!as_headings)
			add_tree_label(sheet->buffer, row->all->line);
		fit_line(sheet, sheet->width	 ? MIN(MAX(sheet->width / 3, 24), 60)
				: sheet->is_full ? 60
						 : 36);
	}
	for (const struct cell *cell = row->all; cell < end; cell++) {
		if (is_figure(cell) && shown & 1)
			add_cell(sheet, cell, as_headings);
		shown >>= is_figure(cell);
	}
	buffer_add_text(sheet->buffer, "  ");
	for (const struct cell *cell = row->all; cell < end; cell++) {
		if (cell->keeps_end)
			cut_from = sheet->buffer->size;
		if (cell->heading && !is_figure(cell))
			add_cell(sheet, cell, as_headings);
		else if (cell->note && !cell->absent && !as_headings)
			add_note(sheet, cell);
	}
	if (cut_from && !as_headings)
		cut_middle(sheet, cut_from);
	end_line(sheet);
}

static void add_table(struct sheet *sheet, const struct cells *owner, const struct table *table)
{
	struct arena arena = { 0 };
	u64 shown = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct cells row = table_row(owner, table, i, &arena);
		unsigned int bit = 0;

		for (const struct cell *cell = row.all; cell < row.all + row.count; cell++) {
			if (is_figure(cell))
				shown |= (u64)(!cell->is_optional || cell->number) << bit++;
		}
	}
	for (size_t i = 0; i < table->count; i++) {
		struct cells row = table_row(owner, table, i, &arena);

		if (!i) {
			add_title(sheet, table->title, table->count, table->total);
			add_line(sheet, &row, shown, true);
		}
		add_line(sheet, &row, shown, false);
	}
	arena_free(&arena);
}

void add_cells_text(struct sheet *sheet, const struct cells *cells)
{
	for (const struct cell *cell = cells->all; cell < cells->all + cells->count; cell++) {
		u32 width = sheet->width;

		if (cell->absent)
			continue;
		if (cell->type == CELL_OBJECT && cell->heading) {
			add_title(sheet, cell->heading, 0, 0);
			sheet->width = 0; /* its sentences stay whole */
		}
		if (cell->type == CELL_TABLE)
			add_table(sheet, cells, cell->table);
		else if (cell->note)
			add_note(sheet, cell);
		else if (cell->type == CELL_OBJECT || cell->type == CELL_LIST)
			add_cells_text(sheet, cell->members);
		sheet->width = width;
	}
}
