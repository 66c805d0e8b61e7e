#include "symbol/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/body.h"
#include "symbol/entry_sites.h"
#include "symbol/passes.h"
#include "symbol/unit_search.h"

/* A row of the file, with the subprogram that it is in; `addr` is NULL in assembly. */
struct stop {
	int line;
	uint64_t address;
	bool is_statement;
	Dwarf_Die subprogram;
};

struct source_lines {
	struct binary *binary;
	const char *wanted;
	const char *file;
	const char *folder;
	char *full_path;
	char *other_file;
	bool one_function;
	struct function defined; /* the instances of the function, or of all in the file */
	struct stop *stops;	 /* by subprogram */
	size_t stop_count;
};

static void note_file(struct source_lines *lines, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)) ?: "";
	char *path = format_string("%s/%s", *file == '/' ? "" : folder, file);

	if (!lines->file) {
		lines->file = file;
		lines->folder = folder;
		lines->full_path = path;
	} else if (!lines->other_file && !same_source_file(lines->full_path, path) &&
		   !same_source_file(lines->file, file)) {
		lines->other_file = format_string("%s", file);
		free(path);
	} else {
		free(path);
	}
}

static bool read_stops(struct source_lines *lines, Dwarf_Die *unit)
{
	const char *seen = NULL;
	size_t count, before = lines->stop_count;
	Dwarf_Lines *table;
	bool wanted = false;
	struct row row;

	if (dwarf_getsrclines(unit, &table, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!row_read(&row, table, i) || !binary_has_code_at(lines->binary, row.address))
			continue;
		if (row.position.file != seen) {
			seen = row.position.file;
			wanted = same_source_file(seen, lines->wanted);
			if (wanted)
				note_file(lines, unit, seen);
		}

		struct stop stop = { row.position.line, row.address, row.is_statement };

		/* Rows of code that the linker has dropped may lie over another unit's. */
		if (wanted && (subprogram_at(lines->binary, row.address, &stop.subprogram)
				       ? stop.subprogram.cu == unit->cu
				       : dwarf_haspc(unit, row.address) > 0))
			APPEND(lines->stops, lines->stop_count, stop);
	}
	return lines->stop_count > before;
}

static int by_subprogram(const void *left, const void *right)
{
	const struct stop *a = left, *b = right;

	if (a->subprogram.addr != b->subprogram.addr)
		return a->subprogram.addr < b->subprogram.addr ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

static void sort_stops(struct source_lines *lines)
{
	if (lines->stop_count)
		qsort(lines->stops, lines->stop_count, sizeof(struct stop), by_subprogram);
}

static void add_defined(void *context, Dwarf_Die *path, size_t depth)
{
	struct source_lines *lines = context;
	const char *name = dwarf_diename(&path[depth]) ?: "";
	struct instance instance;

	/* What initialises a C++ file's globals claims its last line. */
	if (!same_source_file(entry_declaration(&path[depth]).file, lines->wanted) ||
	    !strncmp(name, "_GLOBAL__", 9) || !strncmp(name, "__static_initialization", 23))
		return;
	if (instance_make(&instance, lines->binary, path, depth))
		APPEND(lines->defined.instances, lines->defined.count, instance);
}

struct source_lines *lines_of_file(struct binary *binary, const char *file)
{
	struct source_lines *lines = allocate(1, sizeof(*lines));
	struct units units = units_with_file(binary, file);

	*lines = (struct source_lines){ binary, file };
	for (size_t i = 0; i < units.count; i++) {
		if (read_stops(lines, &units.items[i]))
			walk_functions(&units.items[i], add_defined, lines);
	}
	free(units.items);
	sort_stops(lines);
	if (lines->stop_count)
		return lines;
	lines_free(lines);
	return NULL;
}

struct source_lines *lines_of_function(struct binary *binary, const struct function *function,
				       const struct source_position *declaration)
{
	struct source_lines *lines = allocate(1, sizeof(*lines));
	Dwarf_Die unit = { 0 };

	*lines = (struct source_lines){ binary, declaration->file, .one_function = true };
	for (size_t i = 0; i < function->count; i++) {
		const struct instance *instance = &function->instances[i];

		if (instance->declaration.line != declaration->line ||
		    !same_source_file(instance->declaration.file, declaration->file))
			continue;
		APPEND(lines->defined.instances, lines->defined.count, *instance);
		if (instance->path->cu != unit.cu &&
		    dwarf_diecu(instance->path, &unit, NULL, NULL)) {
			note_file(lines, &unit, declaration->file);
			read_stops(lines, &unit);
		}
	}
	sort_stops(lines);
	return lines;
}

void lines_free(struct source_lines *lines)
{
	if (!lines)
		return;
	for (size_t i = 0; i < lines->defined.count && !lines->one_function; i++)
		free(lines->defined.instances[i].path);
	free(lines->defined.instances);
	free(lines->stops);
	free(lines->full_path);
	free(lines->other_file);
	free(lines);
}

const char *lines_file(const struct source_lines *lines)
{
	return lines->file ?: lines->wanted;
}

const char *lines_folder(const struct source_lines *lines)
{
	return lines->folder ?: "";
}

const char *lines_other_file(const struct source_lines *lines)
{
	return lines->other_file;
}

static bool has_instance(const struct function *function, const struct instance *instance)
{
	for (size_t i = 0; i < function->count; i++) {
		if (instance_entry(&function->instances[i])->addr == instance_entry(instance)->addr)
			return true;
	}
	return false;
}

static bool is_inside(const struct function *function, Dwarf_Die *subprogram)
{
	for (size_t i = 0; i < function->count; i++) {
		if (function->instances[i].path->addr == subprogram->addr)
			return true;
	}
	return false;
}

static int by_number(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void add_row_lines(const struct source_lines *lines, int **numbers, size_t *count,
			  const struct body *body)
{
	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (same_source_file(row->position.file, lines->wanted) &&
		    (!lines->one_function ||
		     (row->position.line >= lines->defined.instances->declaration.line &&
		      has_instance(&lines->defined, body_owner(body, row)))))
			APPEND(*numbers, *count, row->position.line);
	}
}

static void add_body_lines(const struct source_lines *lines, int **numbers, size_t *count,
			   Dwarf_Die *subprogram)
{
	struct body body;

	if ((lines->one_function && !is_inside(&lines->defined, subprogram)) ||
	    !body_open(&body, lines->binary, subprogram))
		return;
	add_row_lines(lines, numbers, count, &body);
	body_turn_to_unmarked(&body, lines->wanted);
	add_row_lines(lines, numbers, count, &body);
	body_close(&body);
}

int *lines_with_code(struct source_lines *lines, size_t *count)
{
	const void *visited = NULL;
	int *numbers = NULL;
	size_t found = 0;

	for (size_t i = 0; i < lines->defined.count; i++)
		APPEND(numbers, found, lines->defined.instances[i].declaration.line);
	for (struct stop *stop = lines->stops; stop < lines->stops + lines->stop_count; stop++) {
		if (!lines->one_function && stop->is_statement) {
			APPEND(numbers, found, stop->line);
		} else if (stop->subprogram.addr && stop->subprogram.addr != visited) {
			visited = stop->subprogram.addr;
			add_body_lines(lines, &numbers, &found, &stop->subprogram);
		}
	}
	if (found)
		qsort(numbers, found, sizeof(*numbers), by_number);
	*count = 0;
	for (size_t i = 0; i < found; i++) {
		if (!i || numbers[i] != numbers[i - 1])
			numbers[(*count)++] = numbers[i];
	}
	return numbers;
}

/* The line of the brace that opens a function, which only a copy that is not inlined shows. */
static int opening_line(const struct source_lines *lines, const struct instance *instance)
{
	int line = 0;

	for (size_t i = 0; instance->length == 1 && i < lines->stop_count; i++) {
		const struct stop *stop = &lines->stops[i];

		if (stop->is_statement && stop->address == instance->address &&
		    stop->line >= instance->declaration.line && (!line || stop->line < line))
			line = stop->line;
	}
	return line;
}

/* The instances of the functions that open on a line. They share their paths with `lines`. */
static struct function functions_opening(const struct source_lines *lines, int line)
{
	const struct instance *all = lines->defined.instances;
	struct function opening = { 0 };
	int declared = 0;

	for (size_t i = 0; i < lines->defined.count; i++) {
		if (all[i].declaration.line <= line && all[i].declaration.line > declared)
			declared = all[i].declaration.line;
	}

	bool opens = declared == line;

	for (size_t i = 0; i < lines->defined.count && !opens; i++)
		opens = all[i].declaration.line == declared && line <= opening_line(lines, &all[i]);
	for (size_t i = 0; i < lines->defined.count && opens; i++) {
		if (all[i].declaration.line == declared)
			APPEND(opening.instances, opening.count, all[i]);
	}
	return opening;
}

struct line_choice {
	struct sites *sites;
	const struct source_lines *lines;
	const struct function *opening;
	int line;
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
	struct passes passes = find_passes(body, owner, choice->lines->wanted, choice->line);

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
	const struct source_lines *lines = choice->lines;
	const struct body *body = &choice->body;

	choice->owners = allocate(body->row_count + 1, sizeof(const struct instance *));
	for (size_t i = 0; i < body->row_count; i++) {
		const struct row *row = &body->rows[i];

		if (row->position.line != choice->line ||
		    !same_source_file(row->position.file, lines->wanted))
			continue;

		const struct instance *owner = body_owner(body, row);

		if (!has_instance(choice->opening, owner) &&
		    (!lines->one_function || has_instance(&lines->defined, owner)))
			choice->owners[i] = owner;
	}
	if (body->marks_statements)
		choose_marked_rows(choice);
	for (size_t i = 0; !body->marks_statements && i < body->instance_count; i++)
		choose_first_rows(choice, &body->instances[i]);
	free(choice->owners);
}

static void choose_in_subprogram(struct line_choice *choice, Dwarf_Die *subprogram)
{
	if (!body_open(&choice->body, choice->lines->binary, subprogram))
		return;
	choose_rows(choice);
	body_turn_to_unmarked(&choice->body, choice->lines->wanted);
	choose_rows(choice);
	body_close(&choice->body);
}

void add_line_sites(struct sites *sites, struct source_lines *lines, int line, bool after_prologue)
{
	struct function opening = functions_opening(lines, line);
	struct line_choice choice = { sites, lines, &opening, line };
	const struct stop *previous = NULL;

	add_entry_sites(sites, lines->binary, &opening, after_prologue);
	for (struct stop *stop = lines->stops; stop < lines->stops + lines->stop_count; stop++) {
		if (stop->line != line ||
		    (previous && previous->subprogram.addr == stop->subprogram.addr))
			continue;
		previous = stop;
		if (stop->subprogram.addr)
			choose_in_subprogram(&choice, &stop->subprogram);
		else if (!lines->one_function)
			APPEND(sites->items, sites->count, site_at(lines->binary, stop->address));
	}
	free(opening.instances);
}

void visit_source_files(struct binary *binary, void (*visit)(void *context, const char *path),
			void *context)
{
	struct units units = units_naming(binary, NULL, 0);

	for (size_t i = 0; i < units.count; i++) {
		if (dwarf_diename(&units.items[i]))
			visit(context, dwarf_diename(&units.items[i]));
	}
	free(units.items);
}
