#include "output/json/json_members.h"
#include "output/table/table_output.h"

static void add_text(struct buffer *out, const struct cell *cell)
{
	if (add_json_string(out, cell->text, strlen(cell->text)) || cell->type != CELL_NAME)
		return;
	buffer_printf(out, ",\"%s_bytes\":\"", cell->key);
	for (const char *next = cell->text; *next; next++)
		buffer_add_hex(out, (u8)*next, 2);
	buffer_add_char(out, '"');
}

static void add_rows(struct buffer *out, const struct cells *owner, const struct table *table)
{
	struct arena arena = { 0 };

	buffer_add_char(out, '[');
	for (size_t i = 0; i < table->count; i++) {
		struct cells row = table_row(owner, table, i, &arena);

		json_key(out, NULL);
		add_cells_json(out, &row);
	}
	buffer_add_char(out, ']');
	arena_free(&arena);
}

static void put_member(struct buffer *out, const struct cells *owner, const struct cell *cell)
{
	if (cell->type == CELL_REAL || cell->type == CELL_PERCENT)
		return json_put_real(out, cell->key, cell->real);
	json_key(out, cell->key);
	switch (cell->type) {
	case CELL_BOOLEAN:
		return buffer_add_text(out, cell->number ? "true" : "false");
	case CELL_WORD:
	case CELL_NAME:
	case CELL_SAFE_TEXT:
		return add_text(out, cell);
	case CELL_OBJECT:
		return add_cells_json(out, cell->members);
	case CELL_LIST:
		buffer_add_char(out, '[');
		for (size_t i = 0; i < cell->members->count; i++)
			put_member(out, owner, &cell->members->all[i]);
		return buffer_add_char(out, ']');
	case CELL_TABLE:
		return add_rows(out, owner, cell->table);
	default:
		return buffer_add_unsigned(out, cell->number);
	}
}

void add_cells_json(struct buffer *buffer, const struct cells *cells)
{
	buffer_add_char(buffer, '{');
	for (size_t i = 0; i < cells->count; i++) {
		if (cells->all[i].key && !cells->all[i].absent)
			put_member(buffer, cells, &cells->all[i]);
	}
	buffer_add_char(buffer, '}');
}

static void put_column(struct buffer *out, const struct cell *cell)
{
	json_put_raw(out, NULL, "{");
	json_put_number(out, "type", cell->type);
	json_put_text(out, "key", cell->key ?: "");
	json_put_text(out, cell->heading ? "heading" : "note", cell->heading ?: cell->note ?: "");
	json_put_number(out, "isOptional", cell->is_optional);
	json_put_number(out, "sizesBar", cell->sizes_bar);
	buffer_add_char(out, '}');
}

void add_layouts_json(struct buffer *buffer, const struct cells *cells)
{
	struct arena arena = { 0 };

	buffer_add_char(buffer, '[');
	for (const struct cell *cell = cells->all; cell < cells->all + cells->count; cell++) {
		if (cell->type != CELL_TABLE || !cell->table->count)
			continue;

		struct cells first = table_row(cells, cell->table, 0, &arena);

		json_put_raw(buffer, NULL, "{");
		json_put_text(buffer, "key", cell->key);
		json_put_text(buffer, "title", cell->table->title);
		json_put_raw(buffer, "cells", "[");
		for (size_t i = 0; i < first.count; i++)
			put_column(buffer, &first.all[i]);
		buffer_add_text(buffer, "]}");
	}
	buffer_add_char(buffer, ']');
	arena_free(&arena);
}
