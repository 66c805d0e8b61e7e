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

/* The notes, and the tables that have rows. An object's heading is the title of its notes. */
void add_cells_text(struct sheet *sheet, const struct cells *cells);

/* One object, without a newline. */
void add_cells_json(struct buffer *buffer, const struct cells *cells);

/* A list with the title and the columns of each table, for page/summary.js. */
void add_layouts_json(struct buffer *buffer, const struct cells *cells);
