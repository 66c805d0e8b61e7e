#include "symbol/go/inlining.h"

#include <sys/param.h>

#define DEPTH_LIMIT 48

struct reader {
	const struct go_function *function;
	struct arena *arena;
	struct go_body body;
	struct go_scope **calls; /* by number, once they are seen */
	size_t call_count;
};

static void read_rows(struct reader *reader)
{
	const struct go_function *function = reader->function;
	struct go_values files = go_values_of(function, function->files);
	struct go_values lines = go_values_of(function, function->lines);
	struct go_values calls = go_values_of(function, function->inlined_calls);

	for (uint64_t at = function->start, end; at < function->end; at = end) {
		if ((files.end == at && !go_values_next(&files)) ||
		    (lines.end == at && !go_values_next(&lines)))
			return;
		if (calls.end == at && (!function->inline_tree || !go_values_next(&calls)))
			calls = (struct go_values){ at, function->end, -1 };
		end = MIN(MIN(files.end, lines.end), calls.end);

		/* Each call has an instruction of its own. */
		bool is_inlined = (u32)calls.value < function->end - function->start;
		struct go_row row = { { at, end },
				      { files.value, lines.value },
				      is_inlined ? calls.value : -1 };

		ARENA_APPEND(reader->arena, reader->body.rows, reader->body.row_count, row);
		reader->call_count = MAX(reader->call_count, (size_t)row.call + 1);
	}
}

static const struct go_row *row_at(const struct go_body *body, uint64_t address)
{
	size_t low = 0, high = body->row_count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (body->rows[middle].range.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &body->rows[low];
}

static void adopt(struct go_scope *parent, struct go_scope *child)
{
	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
	parent->last_child = child;
}

/* A call is in the scope that has the instruction with its position. */
static struct go_scope *scope_of(struct reader *reader, const struct go_row *row, int depth)
{
	struct go_inlined_call call;

	if (row->call >= 0 && reader->calls[row->call])
		return reader->calls[row->call];
	if (row->call < 0 || depth == DEPTH_LIMIT ||
	    !go_inlined_call(reader->function, row->call, &call))
		return reader->body.scope;

	const struct go_row *site = row_at(&reader->body, call.call);
	struct go_scope *parent =
		site->call < row->call ? scope_of(reader, site, depth + 1) : reader->body.scope;

	/* Before Go 1.21, nothing else tells a generic function's wrapper from the function. */
	if (parent->depth == DEPTH_LIMIT || (call.is_wrapper && strstr(call.name, "[...]")))
		return reader->calls[row->call] = parent;

	struct go_scope *scope = arena_allocate(reader->arena, 1, sizeof(*scope));

	*scope = (struct go_scope){ call.name,	    call.is_wrapper,  call.first_line,
				    site->position, .parent = parent, .depth = parent->depth + 1 };
	adopt(parent, scope);
	return reader->calls[row->call] = scope;
}

static void add_range(struct arena *arena, struct go_scope *scope, struct code_range range)
{
	if (scope->range_count && scope->ranges[scope->range_count - 1].end == range.start)
		scope->ranges[scope->range_count - 1].end = range.end;
	else
		ARENA_APPEND(arena, scope->ranges, scope->range_count, range);
}

struct go_body go_body_of(const struct go_function *function, struct arena *arena)
{
	struct reader reader = { function, arena };
	struct go_body *body = &reader.body;

	read_rows(&reader);
	body->scope = arena_allocate(arena, 1, sizeof(*body->scope));
	*body->scope =
		(struct go_scope){ function->name, function->is_wrapper, function->first_line };
	add_range(arena, body->scope, (struct code_range){ function->start, function->end });
	reader.calls = arena_allocate(arena, reader.call_count + 1, sizeof(struct go_scope *));

	/* Backwards, as the first instructions of a function without a frame may be a callee's. */
	for (size_t i = body->row_count; i--;) {
		if (body->rows[i].call < 0)
			body->file = body->rows[i].position.file;
	}
	for (const struct go_row *row = body->rows; row < body->rows + body->row_count; row++) {
		for (struct go_scope *scope = scope_of(&reader, row, 0); scope->parent;
		     scope = scope->parent)
			add_range(arena, scope, row->range);
	}
	return *body;
}
