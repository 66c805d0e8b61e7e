#include "symbol/places/line_sites.h"

#include <stdlib.h>

#include "base/memory.h"
#include "symbol/places/go_source.h"
#include "symbol/places/passes.h"

struct line_choice {
	struct sites *sites;
	const struct line_query *query;
	struct body body;
	const struct instance **owners; /* for each row that is a candidate, or NULL */
};

static void add_site(struct line_choice *choice, const struct instance *owner,
		     const struct row *row)
{
	struct site site = site_in(choice->body.binary, owner, row->address);

	site.file = row->position.file;
	site.line = row->position.line;
	site.view = row->view;
	site.is_marked = choice->body.marks_statements;
	APPEND(choice->sites->items, choice->sites->count, site);
}

static void add_row_site(struct line_choice *choice, const struct row *row)
{
	add_site(choice, choice->owners[row - choice->body.rows], row);
}

/* Whether a row is another statement of the function that has `statement`, and not of a callee. */
static bool is_next_statement(const struct body *body, const struct row *row,
			      const struct row *statement, const struct instance *owner)
{
	return !same_position(&row->position, &statement->position) &&
	       row->position.line >= owner->declaration.line &&
	       same_source_file(row->position.file, statement->position.file) &&
	       body_owner(body, row)->declaration.line == owner->declaration.line;
}

/* Takes every copy of the line's first statement. Those of one macro all have its position. */
static void choose_marked_rows(struct line_choice *choice)
{
	const struct body *body = &choice->body;
	struct flow_mark *marks = allocate(body->row_count + 1, sizeof(*marks));
	const struct row *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < body->row_count; i++) {
		if (choice->owners[i] &&
		    (!first || body->rows[i].position.column < first->position.column))
			first = &body->rows[i];
	}
	for (size_t i = 0; first && i < body->row_count; i++) {
		struct row *row = &body->rows[i];

		if (choice->owners[i] && same_position(&row->position, &first->position))
			marks[count++] = (struct flow_mark){ row->address, .owner = row };
		else if (is_next_statement(body, row, first, choice->owners[first - body->rows]))
			marks[count++] = (struct flow_mark){ row->address, .ends = true };
	}
	code_find_first_marks(&body->code, body->instances->address, marks, count, true);
	for (size_t i = 0; i < count; i++) {
		if (marks[i].first)
			add_row_site(choice, marks[i].owner);
	}
	free(marks);
}

static bool add_passes(struct line_choice *choice, const struct instance *owner)
{
	const struct body *body = &choice->body;
	struct passes passes = find_passes(body, owner, choice->query->file, choice->query->line);

	for (size_t i = 0; i < passes.count; i++) {
		const struct instruction *instruction = code_at(&body->code, passes.addresses[i]);
		struct row row = body->instruction_rows[instruction - body->code.instructions];

		row.view = row.address == instruction->address ? row.view : 0;
		row.address = instruction->address;
		add_site(choice, owner, &row);
		choice->sites->items[choice->sites->count - 1].estimated = passes.count > 1;
	}
	free(passes.addresses);
	return passes.count;
}

/* Takes the first of one function's rows on each path: the others go on with the same line. */
static void choose_first_rows(struct line_choice *choice, const struct instance *owner)
{
	const struct body *body = &choice->body;
	struct flow_mark *marks = allocate(body->row_count + 1, sizeof(*marks));
	size_t count = 0;

	for (size_t i = 0; i < body->row_count; i++) {
		if (choice->owners[i] == owner)
			marks[count++] = (struct flow_mark){ body->rows[i].address,
							     .owner = &body->rows[i] };
	}
	if (count && !(body->is_optimised && add_passes(choice, owner)))
		code_find_first_marks(&body->code, body->instances->address, marks, count, false);
	for (size_t i = 0; i < count; i++) {
		if (marks[i].first)
			add_row_site(choice, marks[i].owner);
	}
	free(marks);
}

static void choose_rows(struct line_choice *choice)
{
	const struct line_query *query = choice->query;
	const struct body *body = &choice->body;

	choice->owners = allocate(body->row_count + 1, sizeof(const struct instance *));
	for (size_t i = 0; i < body->row_count; i++) {
		const struct row *row = &body->rows[i];

		if (row->position.line != query->line ||
		    !same_source_file(row->position.file, query->file))
			continue;

		const struct instance *owner = body_owner(body, row);

		if (!function_has(query->except, owner) && !is_go_wrapper(instance_entry(owner)) &&
		    (!query->only || function_has(query->only, owner)))
			choice->owners[i] = owner;
	}
	if (body->marks_statements)
		choose_marked_rows(choice);
	for (size_t i = 0; !body->marks_statements && i < body->instance_count; i++)
		choose_first_rows(choice, &body->instances[i]);
	free(choice->owners);
}

void add_subprogram_line_sites(struct sites *sites, struct binary *binary, Dwarf_Die *subprogram,
			       const struct line_query *query)
{
	struct line_choice choice = { sites, query };

	if (!body_open(&choice.body, binary, subprogram))
		return;
	choose_rows(&choice);
	body_turn_to_unmarked(&choice.body, query->file);
	choose_rows(&choice);
	body_close(&choice.body);
}
