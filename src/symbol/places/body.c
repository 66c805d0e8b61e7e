#include "symbol/places/body.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/places/go_source.h"

bool instance_make(struct instance *instance, struct binary *binary, Dwarf_Die *path, size_t depth)
{
	size_t top = depth;
	uint64_t host;

	while (top && dwarf_tag(&path[top]) != DW_TAG_subprogram)
		top--;
	*instance = (struct instance){ .length = depth - top + 1 };
	if (!entry_start(&path[top], &host) || !binary_has_code_at(binary, host) ||
	    !entry_start(&path[depth], &instance->address) ||
	    !binary_has_code_at(binary, instance->address))
		return false;
	instance->path = memcpy(allocate(instance->length, sizeof(*path)), &path[top],
				instance->length * sizeof(*path));
	instance->declaration = entry_declaration(&path[depth]);
	if (entry_language(path + top) == LANGUAGE_GO)
		go_complete_declaration(instance, binary);
	return true;
}

bool row_read(struct row *row, Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	bool ends_sequence = true;

	*row = (struct row){ 0 };
	dwarf_lineaddr(line, &row->address);
	dwarf_lineno(line, &row->position.line);
	dwarf_linebeginstatement(line, &row->is_statement);
	dwarf_lineendsequence(line, &ends_sequence);
	if (ends_sequence || row->position.line <= 0)
		return false;
	dwarf_linecol(line, &row->position.column);
	dwarf_lineprologueend(line, &row->ends_prologue);
	row->position.file = dwarf_linesrc(line, NULL, NULL);
	return row->position.file;
}

bool same_position(const struct source_position *a, const struct source_position *b)
{
	return a->line == b->line && a->column == b->column && same_source_file(a->file, b->file);
}

static size_t first_row_from(Dwarf_Lines *lines, size_t count, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		Dwarf_Addr found = 0;

		dwarf_lineaddr(dwarf_onesrcline(lines, middle), &found);
		if (found < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void read_rows(struct body *body, Dwarf_Lines *lines, size_t count, uint64_t start,
		      uint64_t end)
{
	size_t last = first_row_from(lines, count, end);
	uint64_t previous = 0;
	unsigned int view = 0;

	for (size_t i = first_row_from(lines, count, start); i < last; i++) {
		struct row row;
		bool has_line = row_read(&row, lines, i), ends_sequence = false;

		dwarf_lineendsequence(dwarf_onesrcline(lines, i), &ends_sequence);
		if (ends_sequence)
			continue;
		row.view = view = row.address == previous ? view + 1 : 0;
		previous = row.address;
		if (has_line && row.is_statement)
			APPEND(body->rows, body->row_count, row);
		else if (has_line)
			APPEND(body->other_rows, body->other_row_count, row);

		const struct instruction *instruction = code_at(&body->code, row.address);

		if (instruction)
			body->instruction_rows[instruction - body->code.instructions] =
				has_line ? row : (struct row){ row.address };
	}
}

static int by_address_and_view(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->address != b->address ? (a->address > b->address ? 1 : -1)
					: (int)(a->view - b->view);
}

static void sort_rows(struct body *body)
{
	if (body->row_count)
		qsort(body->rows, body->row_count, sizeof(struct row), by_address_and_view);
}

static void add_instance(void *context, Dwarf_Die *path, size_t depth)
{
	struct body *body = context;
	struct instance instance;

	if (!instance_make(&instance, body->binary, path, depth))
		return;
	if (instance.length == depth + 1)
		APPEND(body->instances, body->instance_count, instance);
	else
		free(instance.path);
}

/* Whether its first parameter has one place in the frame for the whole call. */
static bool has_stored_parameter(Dwarf_Die *subprogram)
{
	Dwarf_Attribute attribute;
	Dwarf_Die child;
	Dwarf_Op *steps;
	size_t count;

	return !dwarf_child(subprogram, &child) &&
	       !dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &attribute), &steps, &count) &&
	       count && steps->atom == DW_OP_fbreg;
}

static void judge_compiler(struct body *body, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
	const char *level = "0";

	if (strncmp(producer, "GNU ", 4) != 0) {
		body->is_optimised =
			dwarf_hasattr(body->instances->path, DW_AT_call_all_calls) ||
			dwarf_hasattr(body->instances->path, DW_AT_GNU_all_call_sites) ||
			!strncmp(producer, "Go ", 3) ||
			(strstr(producer, "rustc") && !has_stored_parameter(body->instances->path));

		/* LLVM calls a row a statement only if the row before it has another line. */
		for (size_t i = 0; body->is_optimised && i < body->other_row_count; i++)
			APPEND(body->rows, body->row_count, body->other_rows[i]);
		body->other_row_count = 0;
		return;
	}
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	body->marks_statements = body->other_row_count;
	body->is_optimised = body->marks_statements || *level != '0';
}

bool body_open(struct body *body, struct binary *binary, Dwarf_Die *subprogram)
{
	Dwarf_Addr base, start, end;
	Dwarf_Lines *lines;
	Dwarf_Die unit;
	size_t count;

	*body = (struct body){ binary };
	if (!dwarf_diecu(subprogram, &unit, NULL, NULL))
		return false;
	add_instance(body, subprogram, 0);
	if (!body->instance_count)
		return false;
	walk_functions(subprogram, add_instance, body);
	body->code = code_of_entry(binary, subprogram);
	body->instruction_rows = allocate(body->code.count + 1, sizeof(struct row));
	if (dwarf_getsrclines(&unit, &lines, &count))
		return true;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(subprogram, at, &base, &start, &end)) > 0;)
		read_rows(body, lines, count, start, end);
	for (size_t i = 1; i < body->code.count; i++) {
		if (!body->instruction_rows[i].address)
			body->instruction_rows[i] = body->instruction_rows[i - 1];
	}
	judge_compiler(body, &unit);
	sort_rows(body);
	return true;
}

void body_close(struct body *body)
{
	for (size_t i = 0; i < body->instance_count; i++)
		free(body->instances[i].path);
	free(body->instances);
	free(body->rows);
	free(body->other_rows);
	free(body->instruction_rows);
	free(body->code.instructions);
}

/* For a call that is inlined at the row's own address: 1 if the row is in it, -1 if before it. */
static int order_at_entry(const struct body *body, const struct instance *instance,
			  const struct row *row)
{
	Dwarf_Attribute attribute;
	Dwarf_Word view;

	if (!body->marks_statements || instance->length == 1 || instance->address != row->address ||
	    dwarf_formudata(dwarf_attr(instance_entry(instance), DW_AT_GNU_entry_view, &attribute),
			    &view))
		return 0;
	return row->view >= view ? 1 + (int)view : -1;
}

/* How far the address is from the nearest of the instance's instructions. */
static uint64_t distance_from(const struct instance *instance, uint64_t address)
{
	uint64_t nearest =
		address >= instance->address ? address - instance->address + 1 : UINT64_MAX;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(instance_entry(instance), at, &base, &start, &end)) > 0;) {
		uint64_t gap = address < start ? start - address
			       : address < end ? 0
					       : address - end + 1;

		if (start < end && gap < nearest)
			nearest = gap;
	}
	return nearest;
}

/* A lambda's lines lie among those of the function around it, and nothing says where they end. */
static bool may_be_nested(const struct instance *instance)
{
	const char *name = dwarf_diename(instance_entry(instance));

	return !name || !strncmp(name, "operator()", 10) ||
	       dwarf_hasattr_integrate(instance_entry(instance), DW_AT_artificial);
}

static const struct instance *innermost_at(const struct body *body, uint64_t address)
{
	const struct instance *found = body->instances;

	for (size_t i = 1; i < body->instance_count; i++) {
		if (!distance_from(&body->instances[i], address))
			found = &body->instances[i];
	}
	return found;
}

/* A statement's mark may be on another function's instruction, so its line has to decide. */
const struct instance *body_owner(const struct body *body, const struct row *row)
{
	const struct instance *best = NULL;
	uint64_t best_distance = 0;
	int best_order = 0;

	for (size_t i = 0; body->marks_statements && i < body->instance_count; i++) {
		const struct instance *instance = &body->instances[i];
		int line = instance->declaration.line;

		if (line > row->position.line || (best && line < best->declaration.line) ||
		    !same_source_file(instance->declaration.file, row->position.file))
			continue;

		int order = order_at_entry(body, instance, row);
		uint64_t distance = distance_from(instance, row->address);

		if (order < 0 || (!order && distance && best && line > best->declaration.line &&
				  may_be_nested(instance)))
			continue;
		if (!best || line > best->declaration.line || order > best_order ||
		    (order == best_order && distance <= best_distance)) {
			best = instance;
			best_distance = distance;
			best_order = order;
		}
	}
	return best ?: innermost_at(body, row->address);
}

/* With the copies of the same function that it is inlined in: a head, a deleting destructor. */
static void mark_instance(const struct body *body, bool *marked, const struct instance *instance)
{
	if (marked[instance - body->instances])
		return;
	for (const struct instance *outer = body->instances; outer <= instance; outer++) {
		if (outer->length <= instance->length &&
		    instance->path[outer->length - 1].addr == instance_entry(outer)->addr &&
		    outer->declaration.line == instance->declaration.line)
			marked[outer - body->instances] = true;
	}
}

void body_turn_to_unmarked(struct body *body, const char *file)
{
	bool *marked = allocate(body->instance_count, sizeof(*marked));

	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (!same_source_file(row->position.file, file))
			continue;

		const struct instance *owner = body_owner(body, row);
		bool opens = same_position(&row->position, &owner->declaration) ||
			     (row->address == body->instances->address && !row->view);

		if (!opens)
			mark_instance(body, marked, owner);
	}
	body->row_count = 0;
	body->marks_statements = false;
	for (size_t i = 0; i < body->other_row_count; i++) {
		const struct row *row = &body->other_rows[i];

		if (!same_source_file(row->position.file, file))
			continue;

		const struct instance *owner = innermost_at(body, row->address);

		if (!marked[owner - body->instances] &&
		    row->position.line > owner->declaration.line &&
		    same_source_file(owner->declaration.file, file))
			APPEND(body->rows, body->row_count, *row);
	}
	sort_rows(body);
	free(marked);
}
