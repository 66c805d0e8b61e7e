#include "symbol/places/lines.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "symbol/places/doubts.h"
#include "symbol/places/entry_sites.h"
#include "symbol/places/go_source.h"
#include "symbol/places/line_sites.h"
#include "symbol/places/unit_search.h"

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
	char *path;
	char *other_path;
	bool one_function;
	bool is_optimised;
	bool borrows_paths;	 /* of the instances */
	struct function defined; /* the instances of the function, or of all in the file */
	struct stop *stops;	 /* by subprogram */
	size_t stop_count;
	struct body body; /* the last that was opened */
};

/* Returns whether it is the file that is wanted. */
static bool note_file(struct source_lines *lines, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)) ?: "";
	bool is_whole = *file == '/' || !strncmp(file, folder, strlen(folder));
	char *path = is_whole ? copy_string(file) : format_string("%s/%s", folder, file);
	bool wanted = same_source_file(path, lines->wanted);

	if (wanted && !lines->path)
		lines->path = path;
	else if (wanted && !lines->other_path && !same_source_file(lines->path, path))
		lines->other_path = path;
	else
		free(path);
	return wanted;
}

/* gcc leaves marks after a function's last instruction. */
static bool is_padding(struct binary *binary, uint64_t address)
{
	struct instruction instruction;

	return !binary_symbol_at(binary, address) &&
	       instruction_at(binary, address, &instruction) &&
	       instruction.control == CONTROL_PADDING;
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
			wanted = same_source_file(seen, lines->wanted) &&
				 note_file(lines, unit, seen);
		}

		struct stop stop = { row.position.line, row.address, row.is_statement };

		/* Rows of code that the linker has dropped may lie over another unit's. */
		if (wanted && (subprogram_at(lines->binary, row.address, &stop.subprogram)
				       ? stop.subprogram.cu == unit->cu
				       : dwarf_haspc(unit, row.address) > 0 &&
						 !is_padding(lines->binary, row.address)))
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
	const char *file = entry_declaration(&path[depth]).file;
	struct instance instance;

	/* What initialises a C++ file's globals claims its last line. */
	if ((file && !same_source_file(file, lines->wanted)) || !strncmp(name, "_GLOBAL__", 9) ||
	    !strncmp(name, "__static_initialization", 23) || is_go_wrapper(&path[depth]) ||
	    !instance_make(&instance, lines->binary, path, depth))
		return;
	if (same_source_file(instance.declaration.file, lines->wanted))
		APPEND(lines->defined.instances, lines->defined.count, instance);
	else
		free(instance.path);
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
	go_share_lines(&lines->defined);
	if (lines->stop_count)
		return lines;
	lines_free(lines);
	return NULL;
}

struct source_lines *lines_of_function(struct binary *binary, const struct function *function,
				       const struct source_position *declaration)
{
	bool is_go = function->instances->length &&
		     entry_language(function->instances->path) == LANGUAGE_GO;
	struct source_lines *lines = is_go ? lines_of_file(binary, declaration->file) : NULL;
	Dwarf_Die unit = { 0 };

	if (lines) {
		go_keep_function(&lines->defined, function);
		lines->one_function = true;
		return lines;
	}
	lines = allocate(1, sizeof(*lines));
	*lines = (struct source_lines){ binary, declaration->file, .one_function = true,
					.borrows_paths = true };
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
	for (size_t i = 0; i < lines->defined.count && !lines->borrows_paths; i++)
		free(lines->defined.instances[i].path);
	free(lines->defined.instances);
	body_close(&lines->body);
	free(lines->stops);
	free(lines->path);
	free(lines->other_path);
	free(lines);
}

const char *lines_file(const struct source_lines *lines)
{
	return lines->path ?: lines->wanted;
}

const char *lines_other_file(const struct source_lines *lines)
{
	return lines->other_path;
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

static struct body *body_of(struct source_lines *lines, Dwarf_Die *subprogram)
{
	struct body *body = &lines->body;

	if (body->instance_count && body->instances->path->addr == subprogram->addr)
		return body;
	body_close(body);
	return body_open(body, lines->binary, subprogram) ? body : NULL;
}

struct line_list {
	const struct source_lines *lines;
	int *numbers;
	size_t count;
};

static void list_line(void *context, const struct instance *owner, int line)
{
	struct line_list *list = context;

	if (!list->lines->one_function ||
	    (line >= owner->declaration.line && function_has(&list->lines->defined, owner)))
		APPEND(list->numbers, list->count, line);
}

static void add_body_lines(struct source_lines *lines, struct line_list *list,
			   Dwarf_Die *subprogram)
{
	if ((!lines->one_function || is_inside(&lines->defined, subprogram)) &&
	    body_of(lines, subprogram))
		body_visit_lines(&lines->body, lines->wanted, list_line, list);
}

int *lines_with_code(struct source_lines *lines, size_t *count)
{
	const void *visited = NULL;
	struct line_list list = { lines };

	for (size_t i = 0; i < lines->defined.count; i++) {
		if (lines->defined.instances[i].declaration.line)
			APPEND(list.numbers, list.count,
			       lines->defined.instances[i].declaration.line);
	}
	for (struct stop *stop = lines->stops; stop < lines->stops + lines->stop_count; stop++) {
		if (!lines->one_function && stop->is_statement) {
			APPEND(list.numbers, list.count, stop->line);
		} else if (stop->subprogram.addr && stop->subprogram.addr != visited) {
			visited = stop->subprogram.addr;
			add_body_lines(lines, &list, &stop->subprogram);
		}
	}
	if (list.count)
		qsort(list.numbers, list.count, sizeof(int), by_number);
	*count = 0;
	for (size_t i = 0; i < list.count; i++) {
		if (!i || list.numbers[i] != list.numbers[i - 1])
			list.numbers[(*count)++] = list.numbers[i];
	}
	return list.numbers;
}

/* The line of the brace that opens a function, which only a copy that is not inlined shows. */
static int opening_line(const struct source_lines *lines, const struct instance *instance)
{
	int line = 0;

	/* A Go function without a frame starts with its first statement. */
	if (instance->length != 1 || entry_language(instance->path) == LANGUAGE_GO)
		return 0;
	for (size_t i = 0; i < lines->stop_count; i++) {
		const struct stop *stop = &lines->stops[i];

		if (stop->is_statement && stop->address == instance->address &&
		    stop->line >= instance->declaration.line && (!line || stop->line < line))
			line = stop->line;
	}
	return line;
}

/* The line on which the function around a line is declared, or 0. */
static int declared_before(const struct source_lines *lines, int line)
{
	int declared = 0;

	for (size_t i = 0; i < lines->defined.count; i++) {
		if (lines->defined.instances[i].declaration.line <= line)
			declared = MAX(declared, lines->defined.instances[i].declaration.line);
	}
	return declared;
}

/* The instances of the functions that open on a line. They share their paths with `lines`. */
static struct function functions_opening(const struct source_lines *lines, int line)
{
	const struct instance *all = lines->defined.instances;
	struct function opening = { 0 };
	int declared = declared_before(lines, line);
	bool opens = declared == line;

	for (size_t i = 0; i < lines->defined.count && declared && !opens; i++)
		opens = all[i].declaration.line == declared && line <= opening_line(lines, &all[i]);
	for (size_t i = 0; i < lines->defined.count && declared && opens; i++) {
		if (all[i].declaration.line == declared)
			APPEND(opening.instances, opening.count, all[i]);
	}
	return opening;
}

/* Each subprogram is searched once. */
static void search_subprogram(struct sites *sites, struct source_lines *lines,
			      Dwarf_Die *subprogram, const struct line_query *query,
			      struct hash_map *searched)
{
	if (hash_map_find(searched, (uintptr_t)subprogram->addr))
		return;
	hash_map_put(searched, (uintptr_t)subprogram->addr, lines);
	if (!body_of(lines, subprogram))
		return;
	lines->is_optimised |= lines->body.is_optimised;
	add_body_line_sites(sites, &lines->body, query);
}

static bool is_copy_of(const struct instance *instance, Dwarf_Die *function)
{
	return function &&
	       !strcmp(dwarf_diename(instance_entry(instance)) ?: "",
		       dwarf_diename(function) ?: "") &&
	       entry_declaration(instance_entry(instance)).line == entry_declaration(function).line;
}

/* A copy may have no row for the line, but only a call that is inlined there; or not even that. */
static void search_other_copies(struct sites *sites, size_t first, struct source_lines *lines,
				const struct line_query *query, struct hash_map *searched)
{
	Dwarf_Die *function = first < sites->count ? site_function(&sites->items[first]) : NULL;
	int declared = declared_before(lines, query->line);
	struct function copies = { 0 };

	for (size_t i = 0; i < lines->defined.count; i++) {
		struct instance *copy = &lines->defined.instances[i];

		if (function ? !is_copy_of(copy, function) : copy->declaration.line != declared)
			continue;
		APPEND(copies.instances, copies.count, *copy);
		search_subprogram(sites, lines, copy->path, query, searched);
	}
	if (lines->is_optimised && first < sites->count) {
		add_missing_line_doubts(sites, first, lines->binary, &copies);
		add_vanishing_doubt(sites, lines->binary, &copies);
	}
	free(copies.instances);
}

void add_line_sites(struct sites *sites, struct source_lines *lines, int line, bool after_prologue)
{
	struct function opening = functions_opening(lines, line);
	struct line_query query = { lines->wanted, line,
				    lines->one_function ? &lines->defined : NULL, &opening };
	const struct stop *previous = NULL;
	struct hash_map searched = { 0 };
	size_t first = sites->count;

	add_entry_sites(sites, lines->binary, &opening, after_prologue);
	for (struct stop *stop = lines->stops; stop < lines->stops + lines->stop_count; stop++) {
		if (stop->line != line ||
		    (previous && previous->subprogram.addr == stop->subprogram.addr))
			continue;
		previous = stop;
		if (stop->subprogram.addr)
			search_subprogram(sites, lines, &stop->subprogram, &query, &searched);
		else if (!lines->one_function)
			APPEND(sites->items, sites->count, site_at(lines->binary, stop->address));
	}
	go_drop_closures(sites, first);
	if (!opening.count)
		search_other_copies(sites, first, lines, &query, &searched);
	hash_map_free(&searched);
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
