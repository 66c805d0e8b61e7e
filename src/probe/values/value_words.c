/* The names that need no debug information: $words, registers and symbols. */
#include <string.h>

#include "probe/syntax/spec_words.h"
#include "probe/values/value_scope.h"
#include "symbol/values/calling_convention.h"

#define ARGUMENT_LIMIT 64
#define STACK_WORD_LIMIT 4096

static bool find_result(struct value_scope *scope, const struct node *node, struct meaning *meaning,
			struct error *error)
{
	struct variables *variables = &scope->variables;
	struct arena *arena = &scope->inspection->arena;
	const struct site *site = variables->site;
	struct data_type *type = variables->result;
	const struct arch *arch = scope->inspection->arch;
	uint64_t size;

	if (!scope->at_return)
		return NODE_FAIL(error, scope, node, "add %return to the function's name",
				 "$retval is known only at a return");
	/* Go describes results as parameters. */
	if (!type || (variables->scope && entry_language(variables->scope) == LANGUAGE_GO)) {
		*meaning = untyped_meaning(
			scope,
			location_of_value(
				arena,
				term_register(arena,
					      arch->register_named(arch->result_register, &size),
					      0)),
			0);
		return true;
	}
	if (type->kind == DATA_VOID)
		return NODE_FAIL(
			error, scope, node,
			arena_format(arena, "leave it out, or use %%%s", arch->result_register),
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

static struct meaning argument_meaning(struct value_scope *scope, struct location location)
{
	struct meaning meaning = untyped_meaning(scope, location, 0);

	meaning.object.location = as_passed(scope, meaning.object, true);
	return meaning;
}

static bool find_argument(struct value_scope *scope, const struct node *node, unsigned int index,
			  bool typed, struct meaning *meaning, struct error *error)
{
	struct variables *variables = &scope->variables;
	struct arena *arena = &scope->inspection->arena;
	const struct site *site = variables->site;
	bool is_entry = !site || (site->at_entry && !site->inlined);
	unsigned int skipped = 0;
	struct variable *parameter = typed || !is_entry || (site && site->cloned)
					     ? parameter_in_word(variables, index, &skipped)
					     : NULL;

	if (parameter && typed && !skipped) {
		*meaning = meaning_of_variable(scope, parameter);
	} else if (parameter) {
		struct object object = { parameter->type,
					 location_after(arena, parameter->location, skipped) };

		if (object.type->size < 8)
			object.location = location_of_value(arena, object_number(object));
		*meaning = argument_meaning(scope, object.location);
	} else if (is_entry) {
		*meaning = argument_meaning(scope, argument_word(scope->inspection, index));
	} else {
		return NODE_FAIL(error, scope, node, "name a variable or a register",
				 "$%s is known only at a function's entry", node->word.text);
	}
	return true;
}

static bool find_special(struct value_scope *scope, const struct node *node, bool typed,
			 struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	const struct term *stack = term_register(arena, STACK_POINTER, 0);
	const char *word = node->word.text;
	uint64_t number;

	if (!strcmp(word, "retval"))
		return find_result(scope, node, meaning, error);
	if (parse_numbered(word, "arg", ARGUMENT_LIMIT, &number) && number)
		return find_argument(scope, node, number - 1, typed, meaning, error);
	if (parse_numbered(word, "stack", STACK_WORD_LIMIT, &number)) {
		stack = term_apply(arena, ARITH_ADD, stack, number * scope->inspection->word_size);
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

static bool find_register(struct value_scope *scope, const struct node *node,
			  struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t size;
	unsigned int number = scope->inspection->arch->register_named(node->word.text, &size);

	*meaning = untyped_meaning(scope,
				   location_of_halves(arena, term_register(arena, number, 0),
						      term_register(arena, number, 1)),
				   size);
	return number != NO_REGISTER ||
	       NODE_FAIL(
		       error, scope, node,
		       arena_format(arena, "there are %s", scope->inspection->arch->register_names),
		       "no register '%%%s'", node->word.text);
}

static bool find_symbol(struct value_scope *scope, const char *name, uint64_t offset,
			struct meaning *meaning)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t size;
	const struct term *address = symbol_address(scope->inspection, name, &size);

	if (!address && !size)
		return false;
	address = term_apply(arena, ARITH_ADD, address, offset);
	*meaning = untyped_meaning(scope, location_in_memory(arena, address), offset ? 0 : size);
	meaning->addressed = true;
	return true;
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
		return meaning_of_variable_name(scope, node, meaning, error);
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
