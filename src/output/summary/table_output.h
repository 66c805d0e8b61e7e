/* Renders the cells and tables of any analysis. */
#pragma once

#include "analysis/table.h"
#include "base/buffer.h"

/* Text that is being laid out. */
struct sheet {
	struct buffer *buffer;
	u32 width;    /* at which lines are cut, or 0 */
	bool bold;    /* titles */
	bool is_full; /* nothing is abridged */
	u64 origin;   /* of moments */
	size_t line_start;
};

/* With three significant digits and a unit. */
void add_duration(struct buffer *buffer, u64 nanoseconds);

/* Bytes from outside, made safe for a terminal. */
void add_name(struct buffer *buffer, const char *name);

/* Cuts the line to the sheet's width. */
void end_line(struct sheet *sheet);

/* A blank line, and then the title of a table, with how many of its rows are shown. */
void add_title(struct sheet *sheet, const char *title, size_t shown, size_t total);

/* Each table among the cells, unless it is empty. */
void add_tables_text(struct sheet *sheet, const struct cells *cells);

/* One object, without a newline. */
void add_cells_json(struct buffer *buffer, const struct cells *cells);

/* A list with the title and the columns of each table, for page/summary.js. */
void add_layouts_json(struct buffer *buffer, const struct cells *cells);
