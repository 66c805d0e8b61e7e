#include "analysis/table.h"

void put_cell(struct cells *out, struct cell cell)
{
	ARENA_APPEND(out->arena, out->all, out->count, cell);
	for (size_t i = out->count - 1;
	     out->view != VIEW_JSON && i && out->all[i - 1].place > cell.place; i--) {
		out->all[i] = out->all[i - 1];
		out->all[i - 1] = cell;
	}
}

struct cells *put_members(struct cells *out, struct cell cell)
{
	cell.members = arena_allocate(out->arena, 1, sizeof(*cell.members));
	*cell.members = (struct cells){ out->view, out->context, out->arena };
	put_cell(out, cell);
	return cell.members;
}

struct table *put_table(struct cells *out, const char *key, s8 place, struct table table)
{
	struct table *copy = arena_allocate(out->arena, 1, sizeof(*copy));

	*copy = table;
	PUT(out, CELL_TABLE, key, .table = copy, .place = place);
	return copy;
}

void table_add_row(struct cells *owner, struct table *table, const void *row)
{
	if (table->total++ < table->limit)
		ARENA_APPEND(owner->arena, table->rows, table->count, row);
}

struct cells table_row(const struct cells *owner, const struct table *table, size_t index,
		       struct arena *arena)
{
	struct cells cells = { owner->view, owner->context, arena };

	arena_reset(arena);
	table->describe(&cells, table->rows[index]);
	return cells;
}
