#include "symbol/places/body.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbol/places/go_source.h"

bool instance_make(struct instance *instance, struct binary *binary, Dwarf_Die *path, size_t depth)
{
	size_t top = depth;
	uint64_t host, base, end;

	while (top && dwarf_tag(&path[top]) != DW_TAG_subprogram)
		top--;
	*instance = (struct instance){ .length = depth - top + 1 };
	if (!entry_start(&path[top], &host) || !binary_has_code_at(binary, host) ||
	    !entry_start(&path[depth], &instance->address))
		return false;
	/* BOLT moves the code, and leaves DW_AT_entry_pc as it was. */
	if (depth != top && dwarf_haspc(&path[top], instance->address) == 0)
		dwarf_ranges(&path[depth], 0, &base, &instance->address, &end);
	if (!binary_has_code_at(binary, instance->address))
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

/* gcc leaves marks after a function's last instruction, where the next one may begin. */
static size_t skip_foreign_rows(const struct instance *own, Dwarf_Lines *lines, size_t first,
				size_t last)
{
	int least = INT32_MAX;
	struct row row;

	for (size_t i = first; i < last && own->declaration.line; i++) {
		if (!row_read(&row, lines, i))
			continue;
		if (row.address != own->address)
			break;
		if (row.position.line >= own->declaration.line && row.position.line < least &&
		    same_source_file(row.position.file, own->declaration.file)) {
			least = row.position.line;
			first = i;
		}
	}
	return first;
}

static void read_rows(struct body *body, Dwarf_Lines *lines, size_t count, uint64_t start,
		      uint64_t end)
{
	size_t first = first_row_from(lines, count, start),
	       last = first_row_from(lines, count, end);
	uint64_t previous = 0;
	unsigned int view = 0;

	for (size_t i = skip_foreign_rows(body->instances, lines, first, last); i < last; i++) {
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

static struct nesting nesting_of(const struct body *body, const struct instance *instance)
{
	Dwarf_Die *entry = instance_entry(instance);
	struct nesting nesting = { body->instance_count - !!body->instance_count,
				   entry_call(entry) };
	Dwarf_Addr base, start, end;

	/* The instances come in the order of their entries, so the caller leads to the last one. */
	for (; nesting.caller; nesting.caller = body->nestings[nesting.caller].caller) {
		const struct instance *caller = &body->instances[nesting.caller];

		if (caller->length < instance->length &&
		    instance->path[caller->length - 1].addr == instance_entry(caller)->addr)
			break;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (start < end)
			APPEND(nesting.ranges, nesting.range_count,
			       ((struct code_range){ start, end }));
	}
	return nesting;
}

static void add_instance(void *context, Dwarf_Die *path, size_t depth)
{
	struct body *body = context;
	struct instance instance;
	size_t count = body->instance_count;

	if (!instance_make(&instance, body->binary, path, depth))
		return;
	if (instance.length != depth + 1)
		return free(instance.path);

	struct nesting nesting = nesting_of(body, &instance);

	APPEND(body->nestings, count, nesting);
	APPEND(body->instances, body->instance_count, instance);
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

/* Even without optimisation, gcc writes a few rows that are no statements. */
static bool gcc_has_optimised(const struct body *body, const char *producer)
{
	const char *level = "0";

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return strstr(producer, " -") ? *level != '0' : body->other_row_count > 0;
}

static void judge_compiler(struct body *body, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die *subprogram = body->instances->path;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
	bool is_gcc = starts_with(producer, "GNU ");

	body->is_go = starts_with(producer, "Go ");
	body->is_rewritten = section_named(binary_elf(body->binary), ".note.bolt_info");
	body->is_optimised =
		is_gcc ? gcc_has_optimised(body, producer)
		       : body->is_go || dwarf_hasattr(subprogram, DW_AT_call_all_calls) ||
				 dwarf_hasattr(subprogram, DW_AT_GNU_all_call_sites) ||
				 (strstr(producer, "rustc") && !has_stored_parameter(subprogram));
	if (is_gcc && !body->is_rewritten) {
		body->marks_statements = body->is_optimised && body->other_row_count;
		return;
	}
	/* LLVM calls a row a statement only if the row before it has another line. */
	for (size_t i = 0; i < body->other_row_count; i++)
		APPEND(body->rows, body->row_count, body->other_rows[i]);
	body->other_row_count = 0;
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
	for (size_t i = 0; i < body->instance_count; i++) {
		free(body->instances[i].path);
		free(body->nestings[i].ranges);
	}
	flow_free(&body->flow);
	free(body->innermost);
	free(body->effects);
	free(body->owners);
	free(body->nestings);
	free(body->instances);
	free(body->rows);
	free(body->other_rows);
	free(body->instruction_rows);
	free(body->code.instructions);
}

struct flow_node *body_node_at(const struct body *body, uint64_t address)
{
	const struct instruction *instruction = code_at(&body->code, address);

	return instruction ? &body->flow.nodes[instruction - body->code.instructions] : NULL;
}

void body_analyse(struct body *body)
{
	if (body->flow.nodes)
		return;
	body->flow = flow_of(body->binary, &body->code, body->instances->address);
	body->effects = allocate(body->flow.count, 1);
	body->innermost = allocate(body->flow.count, sizeof(const struct instance *));
	for (size_t i = 0; i < body->flow.count; i++)
		body->innermost[i] = body->instances;
	for (size_t i = 1; i < body->instance_count; i++) {
		const struct nesting *nesting = &body->nestings[i];

		for (size_t j = 0; j < nesting->range_count; j++) {
			for (struct flow_node *node = body_node_at(body, nesting->ranges[j].start);
			     node && node->instruction &&
			     node->instruction->address < nesting->ranges[j].end;
			     node++)
				body->innermost[node - body->flow.nodes] = &body->instances[i];
		}
	}
}

static bool has_effect(const struct body *body, const struct flow_node *node)
{
	if (instruction_decides(node->instruction) ||
	    (node->leaves && (body->is_go || instruction_jumps(node->instruction))))
		return true;
	if (node->instruction->control != CONTROL_NEXT)
		return false;

	struct effect effect =
		binary_arch(body->binary)->effect_at(body->binary, node->instruction->address);

	return effect.kind == EFFECT_STORE && effect.base != STACK_POINTER;
}

bool body_has_effect(struct body *body, const struct flow_node *node)
{
	uint8_t *known = &body->effects[node - body->flow.nodes];

	*known = *known ?: 1 + has_effect(body, node);
	return *known - 1;
}

bool is_rejoined_part(const struct instance *instance)
{
	struct source_position call = entry_call(instance_entry(instance));

	if (!same_position(&call, &instance->declaration))
		return false;
	for (size_t i = instance->length - 1; i-- > 0;) {
		if (!entry_is_function(&instance->path[i]))
			continue;

		struct source_position caller = entry_declaration(&instance->path[i]);

		return same_position(&caller, &call) &&
		       !strcmp(dwarf_diename(&instance->path[i]) ?: "",
			       dwarf_diename(instance_entry(instance)) ?: "");
	}
	return false;
}
