/* Lines of aligned figures, with a name at the end. */
#pragma once

#include "base/buffer.h"
#include "output/summary/summary.h"

#define CELL_WIDTH 9

struct sheet {
	struct buffer *buffer;
	const struct summary_options *options;
	size_t line_start;
};

/* With three significant digits and a unit. */
void add_duration(struct buffer *buffer, u64 nanoseconds);
void add_size(struct buffer *buffer, u64 bytes);

/* Bytes from outside, made safe for a terminal. */
void add_name(struct buffer *buffer, const char *name);

void cell_text(struct sheet *sheet, const char *text);
void cell_count(struct sheet *sheet, u64 count);
void cell_duration(struct sheet *sheet, u64 nanoseconds);
void cell_size(struct sheet *sheet, u64 bytes);

/* Makes the line so far exactly this wide. */
void fit_line(struct sheet *sheet, size_t width);

/* Cuts the line to the terminal's width. */
void end_line(struct sheet *sheet);

/* Ends the line with a name; if that is too long, its middle is left out. */
void end_with_name(struct sheet *sheet, const char *name);

/* A blank line, and then the title of a table, with how many of its rows are shown. */
void add_title(struct sheet *sheet, const char *title, size_t shown, size_t total);

/* `headings` has a bar after that of each cell. */
void add_headings(struct sheet *sheet, const char *headings);
