/* Finds the variables that an expression names. */
#include <stdlib.h>
#include <string.h>

#include "probe/values/value_scope.h"
#include "symbol/values/signature.h"

void value_scope_open(struct value_scope *scope, struct inspection *inspection,
		      const struct value_request *request, size_t site)
{
	const struct spec *spec = request->spec;
	bool at_start = !spec || !(spec->has_line || spec->pattern.text || spec->offset);

	*scope = (struct value_scope){ request, inspection, .at_return = spec && spec->is_return };
	if (request->site_count) {
		scope->site = &request->sites[site];
		variables_at_site(&scope->variables, inspection, scope->site, at_start);
	}
	if (!scope->site || (!scope->variables.scope && request->function && scope->site->at_entry))
		variables_of_btf(&scope->variables, inspection, request->btf, request->function);
	if (scope->at_return && scope->variables.is_go && inspection->arch->call_registers)
		scope->goroutine_register = inspection->arch->call_registers->goroutine;
}

struct meaning untyped_meaning(struct value_scope *scope, struct location location, uint64_t size)
{
	if (size != 1 && size != 2 && size != 4 && size != 8)
		size = scope->inspection->word_size;

	struct data_type *type = data_type_new(scope->inspection, DATA_INTEGER, size);

	type->name = arena_format(&scope->inspection->arena, "x%lu", 8 * size);
	return (struct meaning){ { type, location }, .untyped = true };
}

static bool involves_registers(const struct term *term, int *budget)
{
	return term &&
	       (--*budget < 0 || term->op == TERM_REGISTER || involves_registers(term->a, budget) ||
		involves_registers(term->b, budget) || involves_registers(term->c, budget));
}

/* Once a function has returned, only its static variables are left. */
static struct location if_still_there(struct value_scope *scope, struct location location)
{
	const struct term *address = location_address(location);
	int budget = 100;

	if (!scope->at_return || (address && !involves_registers(address, &budget)))
		return location;
	scope->warning = "locals are gone at a return, and show as optimised out; "
			 "probe the function's last line for them";
	return (struct location){ 0 };
}

struct meaning meaning_of_variable(struct value_scope *scope, struct variable *variable)
{
	const struct placed_values *results =
		scope->at_return && scope->variables.is_go ? results_of(&scope->variables) : NULL;

	for (size_t i = 0; results && variable->name && i < results->count; i++) {
		const struct placed_value *result = &results->items[i];

		if (result->name && !strcmp(result->name, variable->name))
			return (struct meaning){ { result->type, result->location } };
	}
	variable_locate(&scope->variables, variable);

	struct object object = { variable->type, variable->location };

	object.location = variable->is_parameter ? as_passed(scope, object, false)
						 : if_still_there(scope, object.location);
	if (object.type->kind == DATA_REFERENCE)
		object = object_target(object);
	return (struct meaning){ object };
}

bool lacks_description(struct value_scope *scope, const struct node *node, struct error *error)
{
	const struct value_request *request = scope->request;
	const char *instead =
		"without it, use $arg1, $retval, %di, +8(%di) or @symbol, with a :TYPE";
	const char *sigil = node->kind == NODE_SPECIAL ? "$" : "";

	if (!request->binary)
		return NODE_FAIL(
			error, scope, node, instead,
			"cannot find '%s%s': the kernel's BTF does not describe this place; "
			"give a vmlinux with debug information by --vmlinux",
			sigil, node->word.text);

	if ((scope->variables.is_go && scope->variables.go.is_assembly) ||
	    (scope->variables.unit && entry_language(scope->variables.unit) == LANGUAGE_ASSEMBLY))
		return NODE_FAIL(
			error, scope, node, instead,
			"cannot find '%s%s': this code is written in assembly, so no debug "
			"information names its variables",
			sigil, node->word.text);

	char *advice =
		scope->variables.site
			? binary_debug_advice_at(request->binary, scope->variables.site->address)
			: binary_debug_advice(request->binary);

	text_fail(error, request->spec->text, node->word.column, node->word.length, instead,
		  "cannot find '%s%s': %s has no debug information for this place; %s", sigil,
		  node->word.text, binary_path(request->binary), advice);
	free(advice);
	return false;
}

static void suggest(void *context, const char *name)
{
	suggestions_consider(context, name);
}

static bool find_this(struct value_scope *scope, struct object *self)
{
	struct variable *variable = variables_find(&scope->variables, "this");

	if (!variable || variable->type->kind != DATA_POINTER)
		return false;
	*self = object_target(meaning_of_variable(scope, variable).object);
	return data_type_has_members(self->type);
}

static const char *list_of_names(struct value_scope *scope)
{
	const struct variables *variables = &scope->variables;
	const char *list = NULL;

	for (size_t i = 0; i < variables->count; i++) {
		const char *name = variables->items[i].name;

		if (list && strlen(list) > 60)
			return arena_format(&scope->inspection->arena, "%s, ...", list);
		if (name)
			list = arena_format(&scope->inspection->arena, "%s%s %s",
					    list ?: "here are:", list ? "," : "", name);
	}
	return list;
}

/* A local of the function that is not in scope at the site. */
static bool find_in_blocks(Dwarf_Die *scope, const char *name, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;

	FOR_EACH_CHILD (&child, scope) {
		int tag = dwarf_tag(&child);

		*found = child;
		if (tag == DW_TAG_variable && !strcmp(dwarf_diename(&child) ?: "", name))
			return true;
		if (tag == DW_TAG_lexical_block && depth < NESTING_LIMIT &&
		    find_in_blocks(&child, name, found, depth + 1))
			return true;
	}
	return false;
}

static bool no_such_variable(struct value_scope *scope, const struct node *node,
			     struct error *error)
{
	struct variables *variables = &scope->variables;
	struct suggestions suggestions = { node->word.text };
	const char *name = node->word.text;
	struct variable *globals;
	struct object self;
	Dwarf_Die local;
	size_t count;

	if (!variables->result)
		return lacks_description(scope, node, error);
	if (node->file)
		return NODE_FAIL(error, scope, node, NULL, "no variable '%s' in %s", name,
				 node->file);
	if (variables->scope && find_in_blocks(variables->scope, name, &local, 0))
		return NODE_FAIL(error, scope, node, "probe a line inside its block",
				 "the variable '%s' of line %d is not in scope here", name,
				 entry_declaration(&local).line);
	for (size_t i = 0; i < variables->count; i++)
		suggestions_consider(&suggestions, variables->items[i].name ?: "");
	globals = globals_of_unit(variables, &count);
	for (size_t i = 0; i < count; i++)
		suggestions_consider(&suggestions, globals[i].name);
	if (find_this(scope, &self))
		visit_member_names(self.type, suggest, &suggestions);

	const char *hint = suggestions_hint(&suggestions) ?: list_of_names(scope);

	if (!variables->site)
		return NODE_FAIL(error, scope, node, hint,
				 "no parameter '%s'; locals need a vmlinux with debug information, "
				 "and @%s would be a global",
				 name, name);
	return NODE_FAIL(error, scope, node, hint, "no variable '%s' in '%s'", name,
			 dwarf_diename(variables->scope) ?: "this function");
}

bool names_go_global(struct value_scope *scope, const struct node *node, struct meaning *meaning)
{
	struct variable global;

	if (!scope->variables.is_go || node->kind != NODE_MEMBER ||
	    node->inner->kind != NODE_VARIABLE ||
	    variables_find(&scope->variables, node->inner->word.text))
		return false;

	const char *name = arena_format(&scope->inspection->arena, "%s.%s", node->inner->word.text,
					node->word.text);

	if (global_named(&scope->variables, name, NULL, &global) != GLOBAL_FOUND)
		return false;
	*meaning = (struct meaning){ { global.type, global.location } };
	return true;
}

bool meaning_of_variable_name(struct value_scope *scope, const struct node *node,
			      struct meaning *meaning, struct error *error)
{
	const char *name = node->word.text;
	struct variable *local = node->file ? NULL : variables_find(&scope->variables, name),
			global;
	struct object self;

	if (local) {
		*meaning = meaning_of_variable(scope, local);
		return true;
	}
	if (!node->file && find_this(scope, &self) && object_member(self, name, &meaning->object))
		return true;

	enum global_search search = global_named(&scope->variables, name, node->file, &global);

	/* Where the locals are unknown, some file's static variable is hardly what is meant. */
	if (!scope->variables.result && !node->file &&
	    (search != GLOBAL_FOUND || !entry_has_flag(&global.entry, DW_AT_external)))
		return lacks_description(scope, node, error);
	switch (search) {
	case GLOBAL_FOUND:
		meaning->object = (struct object){ global.type, global.location };
		return true;
	case GLOBAL_AMBIGUOUS:
		return NODE_FAIL(error, scope, node, "say which, as in NAME@FILE.c",
				 "several files have a static variable '%s'", name);
	default:
		return no_such_variable(scope, node, error);
	}
}
