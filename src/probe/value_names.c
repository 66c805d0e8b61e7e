/* The names with which an expression starts: variables, $words, registers and symbols. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "probe/value_scope.h"
#include "symbol/calling_convention.h"

#define ARGUMENT_LIMIT 64
#define STACK_WORD_LIMIT 4096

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
	return term && (--*budget < 0 || term->op == TERM_REGISTER || term->op == TERM_VECTOR ||
			involves_registers(term->a, budget) ||
			involves_registers(term->b, budget) || involves_registers(term->c, budget));
}

/* Once a function has returned, only its static variables are left. */
static struct location if_still_there(struct value_scope *scope, struct location location,
				      bool is_parameter)
{
	const struct term *address = location_address(location);
	int budget = 100;

	if (!scope->at_return || (is_parameter && scope->request->arguments_only) ||
	    (address && !involves_registers(address, &budget)))
		return location;
	scope->warning = "parameters and locals are gone at a return, and show as optimised out; "
			 "add a probe at the function's entry for them";
	return (struct location){ 0 };
}

struct meaning meaning_of_variable(struct value_scope *scope, struct variable *variable)
{
	variable_locate(&scope->variables, variable);

	struct object object = { variable->type, if_still_there(scope, variable->location,
								variable->is_parameter) };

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

	if (scope->variables.unit && entry_language(scope->variables.unit) == LANGUAGE_ASSEMBLY)
		return NODE_FAIL(
			error, scope, node, instead,
			"cannot find '%s%s': this code is written in assembly, so no debug "
			"information names its variables",
			sigil, node->word.text);

	char *advice = binary_debug_advice(request->binary);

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

static bool find_symbol(struct value_scope *scope, const char *name, uint64_t offset,
			struct meaning *meaning)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t size;
	const struct term *address = symbol_address(scope->inspection, name, &size);

	if (!address && !size)
		return false;
	address = term_apply(arena, TERM_ADD, address, offset);
	*meaning = untyped_meaning(scope, location_in_memory(arena, address), offset ? 0 : size);
	meaning->addressed = true;
	return true;
}

static bool find_variable(struct value_scope *scope, const struct node *node,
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

static bool find_result(struct value_scope *scope, const struct node *node, struct meaning *meaning,
			struct error *error)
{
	struct variables *variables = &scope->variables;
	struct arena *arena = &scope->inspection->arena;
	const struct site *site = variables->site;
	struct data_type *type = variables->result;

	if (!scope->at_return)
		return NODE_FAIL(error, scope, node, "add %return to the function's name",
				 "$retval is known only at a return");
	/* Go describes results as parameters. */
	if (!type || (variables->scope && entry_language(variables->scope) == LANGUAGE_GO)) {
		*meaning = untyped_meaning(
			scope, location_of_value(arena, term_register(arena, MACHINE_RAX, 0)), 0);
		return true;
	}
	if (type->kind == DATA_VOID)
		return NODE_FAIL(error, scope, node, "leave it out, or use %ax",
				 "there is no $retval: the function returns void");
	meaning->object = (struct object){ type, variables_result(variables) };
	/* fexit shows one word of the result. */
	if (scope->request->arguments_only && type->size > 8)
		meaning->object.location = (struct location){ 0 };
	if (site && site->symbol && strstr(site->symbol->name, ".isra"))
		scope->warning = "the compiler has rewritten this function; "
				 "if no caller uses its result, $retval means nothing";
	return true;
}

static bool find_argument(struct value_scope *scope, const struct node *node, unsigned int index,
			  bool typed, struct meaning *meaning, struct error *error)
{
	struct variables *variables = &scope->variables;
	struct arena *arena = &scope->inspection->arena;
	const struct site *site = variables->site;
	bool as_passed = !site || (site->at_entry && !site->inlined);
	unsigned int skipped = 0;
	struct variable *parameter = typed || !as_passed || (site && site->cloned)
					     ? parameter_in_word(variables, index, &skipped)
					     : NULL;

	if (parameter && typed && !skipped) {
		*meaning = meaning_of_variable(scope, parameter);
	} else if (parameter) {
		struct object object = {
			parameter->type,
			location_after(arena, if_still_there(scope, parameter->location, true),
				       skipped)
		};

		if (object.type->size < 8)
			object.location = location_of_value(arena, object_number(object));
		*meaning = untyped_meaning(scope, object.location, 0);
	} else if (as_passed) {
		*meaning = untyped_meaning(
			scope, if_still_there(scope, argument_word(scope->inspection, index), true),
			0);
	} else {
		return NODE_FAIL(error, scope, node, "name a variable or a register",
				 "$%s is known only at a function's entry", node->word.text);
	}
	return true;
}

static bool numbered(const char *word, const char *prefix, uint64_t limit, uint64_t *number)
{
	return !strncmp(word, prefix, strlen(prefix)) &&
	       parse_unsigned(word + strlen(prefix), limit, number);
}

static bool find_special(struct value_scope *scope, const struct node *node, bool typed,
			 struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	const struct term *stack = term_register(arena, MACHINE_RSP, 0);
	const char *word = node->word.text;
	uint64_t number;

	if (!strcmp(word, "retval"))
		return find_result(scope, node, meaning, error);
	if (numbered(word, "arg", ARGUMENT_LIMIT, &number) && number)
		return find_argument(scope, node, number - 1, typed, meaning, error);
	if (numbered(word, "stack", STACK_WORD_LIMIT, &number)) {
		stack = term_apply(arena, TERM_ADD, stack, number * scope->inspection->word_size);
		*meaning = untyped_meaning(scope, location_in_memory(arena, stack), 0);
		return true;
	}
	if (!strcmp(word, "params") || !strcmp(word, "vars"))
		return NODE_FAIL(error, scope, node, "name one variable",
				 "$%s stands for several values, and must stand alone", word);
	*meaning = untyped_meaning(scope, location_of_value(arena, stack), 0);
	meaning->is_comm = !strcasecmp(word, "comm");
	return meaning->is_comm || !strcmp(word, "stack") ||
	       NODE_FAIL(
		       error, scope, node,
		       "there are $retval, $params, $vars, $arg1..., $stack, $stack0... and $comm",
		       "no value '$%s'", word);
}

/* Sets `*size` to the bytes that the name covers. */
static enum machine_register register_named(const char *name, uint64_t *size)
{
	static const char *const names[] = { "ax",  "dx",  "cx",  "bx",	 "si",	"di",
					     "bp",  "sp",  "r8",  "r9",	 "r10", "r11",
					     "r12", "r13", "r14", "r15", "ip" };
	uint64_t number;

	*size = name[0] == 'e' ? 4 : 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]) || ((name[0] == 'r' || name[0] == 'e') &&
						names[i][0] != 'r' && !strcmp(name + 1, names[i])))
			return i;
	}
	if (numbered(name, "xmm", 15, &number))
		return MACHINE_XMM0 + number;
	return !strcmp(name, "flags") || !strcmp(name, "eflags") ? MACHINE_FLAGS : MACHINE_UNKNOWN;
}

static bool find_register(struct value_scope *scope, const struct node *node,
			  struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t size;
	enum machine_register number = register_named(node->word.text, &size);

	*meaning = untyped_meaning(scope,
				   location_of_halves(arena, term_register(arena, number, 0),
						      term_register(arena, number, 1)),
				   size);
	return number != MACHINE_UNKNOWN ||
	       NODE_FAIL(
		       error, scope, node,
		       "there are %ax %bx %cx %dx %si %di %bp %sp %r8-%r15 %ip %flags %xmm0-%xmm15",
		       "no register '%%%s'", node->word.text);
}

static bool find_memory(struct value_scope *scope, const struct node *node, struct meaning *meaning,
			struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	const struct term *address = term_constant(arena, node->number);
	struct suggestions suggestions = { node->word.text };
	struct binary *binary = scope->request->binary;
	const struct symbol *symbols = NULL;
	uint64_t in_file;
	size_t count = 0;

	if (node->kind == NODE_FILE_OFFSET) {
		if (!binary || !binary_address_of(binary, node->number, &in_file))
			return NODE_FAIL(error, scope, node, NULL,
					 "offset %#lx of the file is not loaded", node->number);
		address = data_address(scope->inspection, in_file);
	}
	if (!node->word.text) {
		*meaning = untyped_meaning(scope, location_in_memory(arena, address), 0);
		meaning->addressed = true;
		return true;
	}
	if (find_symbol(scope, node->word.text, node->number, meaning))
		return true;
	if (binary)
		symbols = binary_symbols(binary, &count);
	for (size_t i = 0; i < count; i++)
		suggestions_consider(&suggestions, symbols[i].name);
	return NODE_FAIL(error, scope, node, suggestions_hint(&suggestions), "no symbol '%s' in %s",
			 node->word.text, binary ? binary_path(binary) : "the kernel");
}

bool meaning_of_name(struct value_scope *scope, const struct node *node, bool typed,
		     struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;

	*meaning = (struct meaning){ 0 };
	switch (node->kind) {
	case NODE_VARIABLE:
		return find_variable(scope, node, meaning, error);
	case NODE_SPECIAL:
		return find_special(scope, node, typed, meaning, error);
	case NODE_REGISTER:
		return find_register(scope, node, meaning, error);
	case NODE_NUMBER:
		*meaning = untyped_meaning(
			scope, location_of_value(arena, term_constant(arena, node->number)), 8);
		return true;
	default:
		return find_memory(scope, node, meaning, error);
	}
}
