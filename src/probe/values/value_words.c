/* The names that need no debug information: $words, registers and symbols. */
#include <string.h>

#include "probe/syntax/spec_words.h"
#include "probe/values/value_scope.h"
#include "symbol/types/containers.h"
#include "symbol/values/signature.h"

#define ARGUMENT_LIMIT 64
#define RESULT_LIMIT 256
#define STACK_WORD_LIMIT 4096

/* Several results, as the members of a struct. */
static struct object all_results(struct inspection *inspection, const struct placed_values *results)
{
	struct arena *arena = &inspection->arena;
	struct object all = { data_type_new(inspection, DATA_STRUCT, 0) };
	struct data_type *type = all.type;

	type->name = "results";
	for (size_t i = 0; i < results->count; i++) {
		const struct placed_value *result = &results->items[i];
		struct data_member member = { result->name
						      ?: arena_format(arena, "retval%zu", i + 1),
					      result->type, 8 * type->size };

		ARENA_APPEND(arena, type->members, type->member_count, member);
		location_add(arena, &all.location, member.bit_offset, result->location, 0,
			     8 * result->type->size);
		type->size += result->type->size;
	}
	return all;
}

/* fexit has one word of the result, and there the arguments keep their registers. */
static struct location result_of_fexit(struct arena *arena, struct location result, uint64_t size)
{
	return size > 8 || !result.count
		       ? (struct location){ 0 }
		       : location_of_value(arena, term_register(arena, POINT_RAX, 0));
}

static void warn_of_go_string(struct value_scope *scope, const struct node *node)
{
	if (scope->variables.is_go && node->number == USE_AS_STRING)
		scope->warning = "a Go string does not end in a NUL, so :string may show too much; "
				 "its length is the next word, as in $arg1:buffer[$arg2]";
}

static bool find_untyped_result(struct value_scope *scope, const struct node *node,
				unsigned int index, struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	struct location word = raw_result(&scope->variables, index);

	if (!word.count && scope->variables.is_go)
		return NODE_FAIL(
			error, scope, node,
			"its arguments start at $stack1, and its results follow them",
			"this Go function returns that on the stack, and nothing says where");
	if (!word.count)
		return NODE_FAIL(error, scope, node, "leave it out",
				 "no more than two registers hold a result");
	if (node->number == USE_AS_FLOAT || node->number == USE_AS_DOUBLE) {
		meaning->object = (struct object){
			data_type_new(scope->inspection, DATA_FLOAT,
				      node->number == USE_AS_FLOAT ? 4 : 8),
			location_of_value(arena, term_register(arena, FIRST_VECTOR + index, 0))
		};
		meaning->object.type->name = "float";
		return true;
	}
	if (scope->request->arguments_only)
		word = result_of_fexit(arena, word, 8 * (index + 1ULL));
	if (scope->variables.is_go && node->number == USE_AS_DECLARED &&
	    !strcmp(node->word.text, "retval"))
		scope->warning =
			"no debug information gives the types of this Go function's results, so "
			"$retval is only their first word; write $retval:f64 for a float, and "
			"$retval1:buffer[$retval2] for a string";
	warn_of_go_string(scope, node);
	*meaning = untyped_meaning(scope, word, 0);
	return true;
}

static bool find_result(struct value_scope *scope, const struct node *node, unsigned int index,
			struct meaning *meaning, struct error *error)
{
	struct variables *variables = &scope->variables;
	struct arena *arena = &scope->inspection->arena;
	const struct site *site = variables->site;
	const struct arch *arch = scope->inspection->arch;

	if (!scope->at_return)
		return NODE_FAIL(error, scope, node, "add %return to the function's name",
				 "$retval is known only at a return");
	if (!variables->result)
		return find_untyped_result(scope, node, index, meaning, error);

	const struct placed_values *results = results_of(variables);

	if (!results->count)
		return NODE_FAIL(
			error, scope, node,
			arena_format(arena, "leave it out, or use %%%s", arch->result_register),
			"there is no $retval: the function returns %s",
			variables->is_go ? "nothing" : "void");
	if (index >= results->count)
		return NODE_FAIL(error, scope, node, "$retval shows all",
				 "there is no $%s: the function has %zu result%s", node->word.text,
				 results->count, results->count > 1 ? "s" : "");

	struct object *result = &meaning->object;

	*result = (struct object){ results->items[index].type, results->items[index].location };
	if (node->number == USE_AS_DECLARED && !strcmp(node->word.text, "retval") &&
	    results->count > 1)
		*result = all_results(scope->inspection, results);
	if (scope->request->arguments_only)
		result->location = result_of_fexit(arena, result->location, result->type->size);
	if (result->location.count && site && site->symbol && strstr(site->symbol->name, ".isra"))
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

static bool has_unplaced_parameter(struct variables *variables)
{
	const struct placed_values *parameters = parameters_as_declared(variables);

	for (size_t i = 0; i < parameters->count && variables->result; i++) {
		if (parameters->items[i].type->size && !parameters->items[i].location.count)
			return true;
	}
	return false;
}

static bool find_argument(struct value_scope *scope, const struct node *node, unsigned int index,
			  bool typed, struct meaning *meaning, struct error *error)
{
	struct variables *variables = &scope->variables;
	const struct site *site = variables->site;
	bool is_entry = !site || (site->at_entry && !site->inlined);
	bool is_rewritten = may_be_rewritten(variables);
	struct argument_word word = { 0 };

	/* The first word of a counted string is not a C string. */
	if (node->number == USE_AS_STRING) {
		struct argument_word text = parameter_in_word(variables, index);

		typed = text.is_first && leads_to_container(text.parameter->type);
		if (!text.parameter)
			warn_of_go_string(scope, node);
	}
	if (typed || !is_entry || is_rewritten)
		word = parameter_in_word(variables, index);
	if (word.parameter && typed && word.is_first)
		*meaning = meaning_of_variable(scope, word.parameter);
	else if (word.parameter || (is_entry && is_rewritten && has_unplaced_parameter(variables)))
		*meaning = argument_meaning(scope, word.location);
	else if (is_entry)
		*meaning = argument_meaning(scope, raw_argument(variables, index));
	else
		return NODE_FAIL(error, scope, node, "name a variable or a register",
				 "$%s is known only at a function's entry", node->word.text);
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
		return find_result(scope, node, 0, meaning, error);
	if (parse_numbered(word, "retval", RESULT_LIMIT, &number) && number)
		return find_result(scope, node, number - 1, meaning, error);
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
		       "there are $retval, $retval1..., $params, $vars, $arg1..., $stack, $stack0... and $comm",
		       "no value '$%s'", word);
}

static bool find_register(struct value_scope *scope, const struct node *node,
			  struct meaning *meaning, struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	uint64_t size;
	const struct arch *arch = scope->inspection->arch;
	unsigned int number = arch->register_named(node->word.text, &size);

	/* The caller then turns to a kretprobe. */
	if (scope->request->arguments_only && scope->at_return && number != NO_REGISTER) {
		if (number != arch->call_registers->results[0])
			return NODE_FAIL(error, scope, node, "name a parameter, or use $arg1...",
					 "registers at a return need a kernel with kprobes");
		number = POINT_RAX;
	}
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
	if (binary && binary_is_go(binary) && !section_named(binary_elf(binary), ".symtab"))
		return NODE_FAIL(
			error, scope, node, "build it without -s in -ldflags, and do not strip it",
			"no symbol '%s' in %s, which is stripped: only its functions have names",
			node->word.text, binary_path(binary));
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
