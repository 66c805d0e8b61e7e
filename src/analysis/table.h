/*
 * What an analysis yields: cells, which src/output renders as text, as JSON or on the page.
 *
 * A table has one function that turns a row into cells, with one statement for each column:
 *
 *	PUT_SIZE(out, "read", file->read, .heading = "read");
 *
 * Each row must give the same headings and notes, so a row that lacks a value marks it `absent`.
 */
#pragma once

#include <stdbool.h>

#include "abi/integers.h"
#include "base/arena.h"

enum view {
	VIEW_TEXT,
	VIEW_JSON,
	VIEW_PAGE
};

/* page/summary.js has these numbers too. */
enum cell_type {
	CELL_COUNT,
	CELL_DURATION,
	CELL_MOMENT,
	CELL_SIZE,
	CELL_PERCENT,
	CELL_REAL,
	CELL_LAST_FIGURE = CELL_REAL,
	CELL_BOOLEAN,
	CELL_WORD,	/* a short text */
	CELL_NAME,	/* labels its row; JSON also has its bytes if they are not UTF-8 */
	CELL_SAFE_TEXT, /* labels its row, and is escaped already */
	CELL_TREE_LINE, /* labels its row with a struct tree_line */
	CELL_STATE_BAR, /* the page draws this and the next from the row's use of time */
	CELL_CALLS_AND_FAULTS,
	CELL_OBJECT, /* as a value, people see the longest few of its durations */
	CELL_LIST,
	CELL_TABLE,
};

struct cell {
	enum cell_type type;
	const char *key; /* NULL if JSON leaves it out */
	union {
		u64 number;
		double real;
		const char *text;
		const struct tree_line *line;
		struct cells *members;
		struct table *table;
	};
	bool absent; /* JSON then has no key, a column has a dash, and a note is left out */

	/*
	 * People see only cells that have a heading or a note. A note is a phrase beside the row's
	 * label, or outside a table. In it, % is the value, {s} is left out for 1, and a tab
	 * indents.
	 */
	const char *heading;
	const char *note;
	s8 place;	  /* people see the cells by ascending place; JSON, as they were put */
	u8 width;	  /* of a word in text */
	bool is_optional; /* the column is left out if it is 0 in all rows */
	bool keeps_end;	  /* a line that is too long loses its middle, from this cell on */
	bool sizes_bar;	  /* the page draws the sum of these behind the label */
};

/* It is empty with only its first three members. */
struct cells {
	enum view view;
	const void *context; /* the analysis */
	struct arena *arena; /* holds the cells, and whatever is made for them */
	struct cell *all;
	size_t count;
};

struct table {
	const char *title;
	void (*describe)(struct cells *out, const void *row);
	size_t limit; /* of rows */
	const void **rows;
	size_t count;
	size_t total; /* with those beyond the limit */
};

void put_cell(struct cells *out, struct cell cell);

/* For an object or a list. Returns its members, which are yet to be put. */
struct cells *put_members(struct cells *out, struct cell cell);

#define PUT(out, type, ...) put_cell(out, (struct cell){ type, __VA_ARGS__ })
#define PUT_COUNT(out, key, ...) PUT(out, CELL_COUNT, key, .number = __VA_ARGS__)
#define PUT_DURATION(out, key, ...) PUT(out, CELL_DURATION, key, .number = __VA_ARGS__)
#define PUT_MOMENT(out, key, ...) PUT(out, CELL_MOMENT, key, .number = __VA_ARGS__)
#define PUT_SIZE(out, key, ...) PUT(out, CELL_SIZE, key, .number = __VA_ARGS__)
#define PUT_REAL(out, key, ...) PUT(out, CELL_REAL, key, .real = __VA_ARGS__)
#define PUT_BOOLEAN(out, key, ...) PUT(out, CELL_BOOLEAN, key, .number = __VA_ARGS__)
#define PUT_WORD(out, key, ...) PUT(out, CELL_WORD, key, .text = __VA_ARGS__)
#define PUT_NAME(out, key, ...) PUT(out, CELL_NAME, key, .text = __VA_ARGS__)
#define PUT_OBJECT(out, ...) put_members(out, (struct cell){ CELL_OBJECT, __VA_ARGS__ })

#define TEXT_OR_PAGE(out, in_text, on_page) ((out)->view == VIEW_PAGE ? (on_page) : (in_text))

/* Returns the copy that takes the rows. */
struct table *put_table(struct cells *out, const char *key, s8 place, struct table table);

void table_add_row(struct cells *owner, struct table *table, const void *row);

/* The cells of a row of one of the owner's tables. It empties the arena first. */
struct cells table_row(const struct cells *owner, const struct table *table, size_t index,
		       struct arena *arena);
