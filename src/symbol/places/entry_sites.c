#include "symbol/places/entry_sites.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/demangle.h"
#include "symbol/go/wrappers.h"
#include "symbol/places/body.h"
#include "symbol/places/doubts.h"
#include "symbol/places/function_name.h"

struct choice {
	struct sites *sites;
	struct binary *binary;
	const struct function *function;
	int *first_lines; /* of each unmarked inlined copy that has steps; else 0 */
};

static void add_back_jump(struct site *site, const struct instruction *jump)
{
	if (jump->target == site->address && jump->condition >= 0)
		APPEND(site->back_jumps, site->back_jump_count,
		       ((struct back_jump){ jump->address, jump->condition }));
}

static struct site *keep_site(struct choice *choice, const struct instance *instance,
			      struct site site)
{
	if (instance->declaration.file && instance->declaration.line) {
		site.file = instance->declaration.file;
		site.line = instance->declaration.line;
	}
	site.ifunc = instance->ifunc;
	site.version = instance->version;
	APPEND(choice->sites->items, choice->sites->count, site);
	return &choice->sites->items[choice->sites->count - 1];
}

static struct site *add_site(struct choice *choice, const struct instance *instance,
			     uint64_t address)
{
	return keep_site(choice, instance, site_in(choice->binary, instance, address));
}

static char *signature_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	char *stem = name_stem(symbol ? symbol->name : "");
	char *signature = demangle(stem, true);

	free(stem);
	return signature;
}

static bool is_continuation(struct binary *binary, const struct instance *instance)
{
	const struct symbol *symbol = binary_symbol_at(binary, instance->address);

	return !instance->named_exactly && symbol && name_is_continuation(symbol->name);
}

static bool is_other_copy(const struct choice *choice, const struct instance *instance,
			  uint64_t address)
{
	for (size_t i = 0; i < choice->function->count; i++) {
		const struct instance *other = &choice->function->instances[i];

		if (other->address != address || address == instance->address ||
		    other->length > 1 || versions_differ(other->version, instance->version) ||
		    is_continuation(choice->binary, other))
			continue;

		char *own = signature_at(choice->binary, instance->address);
		char *others = signature_at(choice->binary, address);
		bool same = !strcmp(own, others);

		free(own);
		free(others);
		return same;
	}
	return false;
}

/* One variant of a constructor may do no more than call another, or a function its clone. */
static bool only_forwards(const struct choice *choice, const struct instance *instance,
			  const struct code *code)
{
	const struct instruction *at = code_at(code, instance->address);

	while (at && at->control < CONTROL_CALL)
		at = code_at(code, at->address + at->length);
	return at && at->control != CONTROL_BRANCH && is_other_copy(choice, instance, at->target);
}

static bool is_deleting_destructor(const char *name)
{
	const char *variant = name && !strncmp(name, "_Z", 2) ? strstr(name, "D0Ev") : NULL;

	return variant && !variant[strlen("D0Ev")];
}

/* The variant of a destructor that also frees the object runs the plain one, inlined or not. */
static bool runs_plain_destructor(const struct instance *instance)
{
	Dwarf_Die *entry = instance_entry(instance), inner;

	/* gcc gives all inlined variants one name, so only their nesting tells them apart. */
	if (*(dwarf_diename(entry) ?: "") != '~' ||
	    is_deleting_destructor(entry_linkage_name(entry)))
		return is_deleting_destructor(entry_linkage_name(entry));
	for (int end = dwarf_child(entry, &inner); !end; end = dwarf_siblingof(&inner, &inner)) {
		struct source_position declaration = entry_declaration(&inner);

		if (entry_is_function(&inner) &&
		    same_position(&declaration, &instance->declaration))
			return true;
	}
	return false;
}

/* Returns the entry itself unless every call passes the end of the prologue once. */
static uint64_t prologue_end(const struct body *body)
{
	uint64_t entry = body->instances->address, end = 0;

	for (size_t i = 0; i < body->row_count; i++) {
		if (body->rows[i].ends_prologue || (!end && body->rows[i].address > entry))
			end = body->rows[i].address;
		if (body->rows[i].ends_prologue)
			break;
	}
	if (body->is_optimised || end < entry || !code_at(&body->code, end))
		return entry;
	for (size_t i = 0; i < body->code.count; i++) {
		const struct instruction *at = &body->code.instructions[i];
		bool in_prologue = at->address >= entry && at->address < end;
		bool jumps = at->control > CONTROL_CALL;

		if (jumps && in_prologue != (at->target >= entry && at->target <= end))
			return entry;
	}
	return end;
}

static void add_called(struct choice *choice, const struct instance *instance,
		       const struct code *code, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(choice->binary, instance->address);

	if (is_continuation(choice->binary, instance) || only_forwards(choice, instance, code) ||
	    (choice->function->count > 1 && symbol && is_deleting_destructor(symbol->name)))
		return;

	struct site *site = add_site(choice, instance, address);

	for (size_t i = 0; i < code->count && !instance->ifunc; i++)
		add_back_jump(site, &code->instructions[i]);
}

static void add_bare(struct choice *choice, const struct instance *instance)
{
	const struct symbol *symbol = binary_symbol_at(choice->binary, instance->address);
	struct code code = code_of_range(choice->binary, instance->address,
					 symbol ? symbol->address + symbol->size : 0);

	add_called(choice, instance, &code, instance->address);
	free(code.instructions);
}

/* A header may check a call's arguments in a function of the same name, before the real one. */
static bool wraps_definition(const struct choice *choice, const struct instance *instance)
{
	Dwarf_Die *entry = instance_entry(instance);

	if (!dwarf_hasattr_integrate(entry, DW_AT_artificial) ||
	    !dwarf_hasattr_integrate(entry, DW_AT_external) ||
	    dwarf_hasattr_integrate(entry, DW_AT_object_pointer))
		return false;
	for (size_t i = 0; i < choice->function->count; i++) {
		const struct instance *other = &choice->function->instances[i];

		if (other->length <= 1 && other->declaration.line != instance->declaration.line)
			return true;
	}
	return false;
}

/* One version of a symbol often calls another, and that is no further call. */
static bool is_within_other_version(const struct choice *choice, const struct instance *instance)
{
	for (size_t i = 0; instance->version && i < choice->function->count; i++) {
		const struct instance *other = &choice->function->instances[i];

		if (other->length && other->length < instance->length &&
		    versions_differ(other->version, instance->version) &&
		    instance->path[other->length - 1].addr == instance_entry(other)->addr)
			return true;
	}
	return false;
}

/* A jump back is the function's own loop if no instruction of its caller lies between. */
static void add_inlined_site(struct choice *choice, const struct body *body,
			     const struct instance *instance, uint64_t address, unsigned int view)
{
	const struct instruction *at = code_at(&body->code, address);

	if (!at && body->code.count)
		return;

	struct site *site = add_site(choice, instance, address);

	site->view = view;
	site->is_marked = body->marks_statements;
	for (; at && dwarf_haspc(instance_entry(instance), at->address) > 0;
	     at = code_at(&body->code, at->address + at->length))
		add_back_jump(site, at);
}

/* The entry gives one address. Copies, as in an unrolled loop, are only in the line table. */
static void add_marked_copies(struct choice *choice, struct body *body,
			      const struct instance *instance)
{
	const struct row *end = body->rows + body->row_count;

	for (const struct row *row = body->rows; row < end; row++) {
		/* In what a macro defines, every statement has the position of the name. */
		if (row + 1 < end && same_position(&row->position, &instance->declaration) &&
		    same_position(&row[1].position, &instance->declaration))
			return;
	}
	for (const struct row *row = body->rows; row < end; row++) {
		if (!same_position(&row->position, &instance->declaration))
			continue;

		const struct instance *owner = body_owner(body, row);

		if (instance_entry(owner)->addr == instance_entry(instance)->addr &&
		    row->address != instance->address && row->address != body->instances->address)
			add_inlined_site(choice, body, instance, row->address, row->view);
	}
}

static void add_passes(struct choice *choice, struct steps *steps)
{
	const struct instance *instance = steps->instance;
	struct passes passes = find_unmarked_passes(steps, WHOLE_COPY);

	add_call_doubts(choice->sites, steps, &passes);
	for (size_t i = 0; i < passes.count; i++)
		keep_site(choice, instance, site_of_pass(steps, &passes.items[i]))->view = 0;
	if (!passes.count)
		add_inlined_site(choice, steps->body, instance, instance->address, 0);
	passes_free(&passes);
}

static void add_marked(struct choice *choice, struct steps *steps)
{
	const struct instance *instance = steps->instance;
	Dwarf_Attribute attribute;
	Dwarf_Word view = 0;

	dwarf_formudata(dwarf_attr(instance_entry(instance), DW_AT_GNU_entry_view, &attribute),
			&view);
	add_inlined_site(choice, steps->body, instance, instance->address, view);
	if (steps->body->marks_statements)
		add_marked_copies(choice, steps->body, instance);
	add_entry_mark_doubts(choice->sites, steps);
}

static void add_inlined(struct choice *choice, struct body *body, const struct instance *instance)
{
	const struct instance *own = body->instances, *end = own + body->instance_count;

	while (own < end && instance_entry(own)->addr != instance_entry(instance)->addr)
		own++;
	if (own == end || is_rejoined_part(instance) || wraps_definition(choice, instance) ||
	    runs_plain_destructor(instance) || is_within_other_version(choice, instance))
		return;

	struct steps steps = steps_of(body, own, instance->declaration.file);
	size_t first = choice->sites->count;

	if (dwarf_hasattr(instance_entry(instance), DW_AT_entry_pc) && !body->is_rewritten)
		add_marked(choice, &steps);
	else
		add_passes(choice, &steps);
	if (!steps.are_marks && body->is_optimised)
		choice->first_lines[instance - choice->function->instances] = first_line_of(&steps);
	for (size_t i = first; i < choice->sites->count; i++) {
		choice->sites->items[i].version = instance->version;
		choice->sites->items[i].line =
			instance->declaration.line ?: choice->sites->items[i].line;
	}
	steps_free(&steps);
}

void add_entry_sites(struct sites *sites, struct binary *binary, const struct function *function,
		     bool after_prologue)
{
	SCOPED_MEMORY int *first_lines = allocate(function->count + 1, sizeof(int));
	struct choice choice = { sites, binary, function, first_lines };
	struct body body = { 0 };
	bool only_wraps = function_is_go_wrapper(binary, function);

	for (size_t i = 0; i < function->count; i++) {
		const struct instance *instance = &function->instances[i];

		if (!only_wraps && instance_is_go_wrapper(binary, instance))
			continue;
		if (!instance->length) {
			add_bare(&choice, instance);
			continue;
		}
		if (!body.instance_count || body.instances->path->addr != instance->path->addr) {
			body_close(&body);
			if (!body_open(&body, binary, instance->path))
				continue;
		}
		if (instance->length > 1) {
			add_inlined(&choice, &body, instance);
			continue;
		}
		add_called(&choice, instance, &body.code,
			   after_prologue ? prologue_end(&body) : instance->address);
		add_entry_doubts(sites, &body);
	}
	add_late_start_doubts(sites, function, first_lines);
	add_vanishing_doubt(sites, binary, function);
	body_close(&body);
}
