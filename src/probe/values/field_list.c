#include "probe/values/field_list.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "symbol/values/signature.h"

static bool is_taken(const struct field_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].name && !strcmp(list->items[i].name, name))
			return true;
	}
	return false;
}

static bool lists_variable(const struct field_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct wanted_field *field = &list->items[i];

		if (field->node->kind == NODE_VARIABLE && !field->cast && !field->name &&
		    !strcmp(field->node->word.text, name))
			return true;
	}
	return false;
}

/* Compilers' own variables, such as __func__ and __for_range, are left out. */
static bool is_implied(struct variable *variable, bool with_locals)
{
	if (!variable->name || !*variable->name || !strcmp(variable->name, "__in_chrg"))
		return false;
	return variable->is_parameter ||
	       (with_locals && !entry_has_flag(&variable->entry, DW_AT_artificial));
}

static void add_variables(struct field_list *list, struct value_scope *scope,
			  struct wanted_field field, bool with_locals)
{
	struct arena *arena = &scope->inspection->arena;

	for (size_t i = 0; i < scope->variables.count; i++) {
		struct variable *variable = &scope->variables.items[i];

		if (!is_implied(variable, with_locals) || lists_variable(list, variable->name))
			continue;

		struct node *node = arena_allocate(arena, 1, sizeof(*node));

		*node = (struct node){ NODE_VARIABLE, field.argument->expression };
		node->word.text = arena_format(arena, "%s", variable->name);
		field.node = node;
		field.implied = true;
		ARENA_APPEND(arena, list->items, list->count, field);
	}
}

/* Go's several results get a field each. Returns false if there is only one. */
static bool add_results(struct field_list *list, struct value_scope *scopes, size_t scope_count,
			struct wanted_field field)
{
	struct arena *arena = &scopes->inspection->arena;
	const struct placed_values *results = &(struct placed_values){ 0 };
	const struct node *whole = field.node;

	for (struct value_scope *scope = scopes; scope < scopes + scope_count; scope++) {
		if (scope->at_return && scope->variables.is_go &&
		    results_of(&scope->variables)->count > MAX(results->count, 1))
			results = results_of(&scope->variables);
	}
	for (size_t i = 0; i < results->count; i++) {
		const char *name = results->items[i].name;
		struct node *node = arena_allocate(arena, 1, sizeof(*node));

		*node = (struct node){ name ? NODE_VARIABLE : NODE_SPECIAL, whole->word };
		node->word.text = name ? arena_format(arena, "%s", name)
				       : arena_format(arena, "retval%zu", i + 1);
		field.node = node;
		if (!name || !lists_variable(list, name))
			ARENA_APPEND(arena, list->items, list->count, field);
	}
	return results->count;
}

static const struct node *word_used(struct arena *arena, const struct node *word,
				    const struct cast *cast)
{
	struct node *used = arena_allocate(arena, 1, sizeof(*used));

	*used = *word;
	if (!cast)
		used->number = USE_AS_DECLARED;
	else if (cast->kind == VALUE_FLOAT && !cast->count)
		used->number = cast->size == sizeof(float) ? USE_AS_FLOAT : USE_AS_DOUBLE;
	else if (cast->kind == VALUE_STRING && !cast->count && !cast->is_buffer)
		used->number = USE_AS_STRING;
	return used;
}

static bool add_argument(struct field_list *list, struct value_scope *scopes, size_t scope_count,
			 const struct spec_argument *argument, struct error *error)
{
	const struct spec *spec = scopes->request->spec;
	struct arena *arena = &scopes->inspection->arena;
	const struct node *node = argument_parse(arena, spec, &argument->expression, error);
	struct wanted_field field = { argument->name.text, argument, node };
	struct cast *cast = argument->type.text ? arena_allocate(arena, 1, sizeof(*cast)) : NULL;

	if (!node || (cast && !cast_parse(cast, spec, &argument->type, error)))
		return false;
	if (field.name && is_taken(list, field.name))
		return SPEC_FAIL(error, spec, argument->name, NULL, "two values are named '%s'",
				 field.name);
	field.cast = cast;
	if (node->kind == NODE_SPECIAL)
		field.node = word_used(arena, node, cast);

	const char *special =
		node->kind == NODE_SPECIAL && !cast && !field.name ? node->word.text : "";
	bool with_locals = !strcmp(special, "vars"), described = false;

	if (!strcmp(special, "retval") && add_results(list, scopes, scope_count, field))
		return true;
	if (!with_locals && strcmp(special, "params") != 0) {
		if (cast || field.name || node->kind != NODE_VARIABLE || node->file ||
		    !lists_variable(list, node->word.text))
			ARENA_APPEND(arena, list->items, list->count, field);
		return true;
	}
	for (size_t i = 0; i < scope_count; i++) {
		described |= scopes[i].variables.result != NULL;
		add_variables(list, &scopes[i], field, with_locals);
	}
	return described || spec_is_glob(spec) || lacks_description(scopes, node, error);
}

/* Runs of other characters become one underscore. */
static char *as_identifier(struct arena *arena, const char *text)
{
	char *name = arena_format(arena, "%s", text), *end = name;

	for (; *text; text++) {
		if (!isalnum((unsigned char)*text) && *text != '_' && (unsigned char)*text < 0x80)
			continue;
		if (end > name && !isalnum((unsigned char)text[-1]) && text[-1] != end[-1])
			*end++ = '_';
		*end++ = *text;
	}
	*end = '\0';
	return name;
}

/* The last name in the expression; NULL if it has none that says what the value is. */
static const struct node *naming_node(const struct node *node)
{
	while (node->inner && node->kind != NODE_MEMBER && node->kind != NODE_MEMORY)
		node = node->inner;
	return node->word.text ? node : NULL;
}

static const char *name_for(struct field_list *list, struct arena *arena, size_t index)
{
	const struct wanted_field *field = &list->items[index];
	const struct spec_word *expression = &field->argument->expression;
	const struct node *node = naming_node(field->node);
	const char *name = arena_format(arena, "arg%zu", index + 1);

	if (node) {
		const char *last = strrchr(node->word.text, ':');

		name = as_identifier(arena, last ?: node->word.text);
		/* Of hist[0] and hist[1] the second is hist_1, and of a->x and b->x it is b_x. */
		if ((is_taken(list, name) || isdigit((unsigned char)*name)) && !field->implied)
			name = as_identifier(arena, field->node->kind == NODE_ELEMENT
							    ? expression->text + node->word.column -
								      expression->column
							    : expression->text);
	}

	const char *stem = name;

	for (int number = 2; is_taken(list, name); number++)
		name = arena_format(arena, "%s_%d", stem, number);
	return name;
}

bool field_list_of(struct field_list *list, struct value_scope *scopes, size_t scope_count,
		   struct error *error)
{
	const struct spec *spec = scopes->request->spec;

	*list = (struct field_list){ 0 };
	for (size_t i = 0; i < spec->argument_count; i++) {
		if (!add_argument(list, scopes, scope_count, &spec->arguments[i], error))
			return false;
	}
	for (size_t i = 0; i < list->count; i++) {
		if (!list->items[i].name)
			list->items[i].name = name_for(list, &scopes->inspection->arena, i);
	}
	return true;
}
