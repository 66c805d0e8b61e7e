/* Follows an expression's members, elements and pointers. */
#include "probe/values/value_path.h"

#include "base/text.h"
#include "symbol/types/containers.h"

static bool evaluate(struct value_scope *scope, const struct node *node, bool typed,
		     struct meaning *meaning, struct error *error);

static const char *type_name(struct object object)
{
	return data_type_declare(object.type, "");
}

static bool lacks_type(struct value_scope *scope, const struct node *node, struct error *error)
{
	return NODE_FAIL(error, scope, node, "write +OFFSET(VALUE):TYPE, or ((struct NAME *)VALUE)",
			 "what comes before this has no known type");
}

static void suggest(void *context, const char *name)
{
	suggestions_consider(context, name);
}

static bool no_such_member(struct value_scope *scope, const struct node *node, struct object whole,
			   struct error *error)
{
	struct suggestions suggestions = { node->word.text };

	whole.type->is_const = false;
	if (!data_type_has_members(whole.type))
		return NODE_FAIL(error, scope, node,
				 whole.type->kind == DATA_VOID
					 ? "write ((struct NAME *)POINTER)->MEMBER"
					 : NULL,
				 "no member '%s' in '%s', which is not a struct", node->word.text,
				 type_name(whole));
	if (whole.type->incomplete && !whole.type->member_count && !whole.type->variant_count)
		return NODE_FAIL(error, scope, node, "write +OFFSET(POINTER):TYPE",
				 "cannot find '%s': the members of '%s' are not described",
				 node->word.text, type_name(whole));
	visit_member_names(whole.type, suggest, &suggestions);
	return NODE_FAIL(error, scope, node, suggestions_hint(&suggestions),
			 "no member '%s' in '%s'", node->word.text, type_name(whole));
}

/* An array stands for its first element. */
static bool follow(struct object *object)
{
	if (object->type->kind == DATA_ARRAY)
		object->type = object->type->target;
	else if (object->type->kind == DATA_POINTER)
		*object = object_target(*object);
	else
		return false;
	return true;
}

/* As in gdb, "." and "->" mean the same. */
static bool take_member(struct value_scope *scope, const struct node *node, struct object *object,
			struct error *error)
{
	struct object whole = *object;
	int depth = 0;

	follow(&whole);
	if (data_type_has_members(whole.type) && object_member(whole, node->word.text, object))
		return true;
	while (is_rust_reference(whole.type) ? follow(&whole) : object_content(whole, &whole)) {
		if (data_type_has_members(whole.type) &&
		    object_member(whole, node->word.text, object))
			return true;
		if (++depth == NESTING_LIMIT)
			break;
	}
	return no_such_member(scope, node, whole, error);
}

static bool take_target(struct value_scope *scope, const struct node *node, struct object *object,
			struct error *error)
{
	struct object pointer = *object;

	if (!object_content(pointer, object) && !follow(object))
		return NODE_FAIL(error, scope, node, NULL, "'%s' is not a pointer or an array",
				 type_name(pointer));
	if (object->type->kind == DATA_VOID || object->type->kind == DATA_FUNCTION)
		return NODE_FAIL(error, scope, node, "write +0(POINTER):TYPE, or *(TYPE *)POINTER",
				 "'%s' does not point to a value", type_name(pointer));
	return true;
}

/* Unlike in C, an index on it means the array. */
static bool is_go_array_pointer(const struct data_type *type)
{
	return type->kind == DATA_POINTER && starts_with(type->name ?: "", "*[") &&
	       type->target->kind == DATA_ARRAY;
}

static bool take_element(struct value_scope *scope, const struct node *node, struct object *object,
			 struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	struct sequence sequence;
	struct meaning index;

	if (!evaluate(scope, node->index, false, &index, error))
		return false;
	if (!data_type_is_integral(index.object.type))
		return NODE_FAIL(error, scope, node, NULL, "an index cannot be '%s'",
				 type_name(index.object));
	while (is_rust_reference(object->type) || is_go_array_pointer(object->type))
		follow(object);

	const struct term *number = object_number(index.object);
	struct object array = *object;

	if (object_sequence(array, &sequence)) {
		*object = sequence_checked_element(&sequence, number);
		return true;
	}
	if (is_container(array.type))
		return NODE_FAIL(error, scope, node, NULL, "'%s' has no elements",
				 type_name(array));

	/* A last member of one element is the old way to write a flexible array. */
	bool is_bounded = object_inner_array(*object, &array) || array.type->count > 1;

	if (is_bounded && node->index->kind == NODE_NUMBER &&
	    node->index->number >= array.type->count)
		return NODE_FAIL(error, scope, node, NULL, "index %ld is outside '%s'",
				 node->index->number, type_name(array));
	if (is_bounded)
		number = term_checked(
			arena, term_apply(arena, ARITH_BELOW, number, array.type->count), number);
	if (!take_target(scope, node, object, error))
		return false;
	if (!data_type_fill(object->type)->size)
		return NODE_FAIL(error, scope, node, "write +OFFSET(POINTER):TYPE",
				 "the size of '%s' is not known", type_name(*object));
	object->location =
		location_moved(arena, object->location,
			       term_apply(arena, ARITH_MULTIPLY, number, object->type->size));
	return true;
}

/* An array or a struct stands for its address. */
static struct location pointed_by(struct value_scope *scope, struct object object)
{
	if (object.type->kind == DATA_POINTER)
		return object_target(object).location;
	if (object.type->kind == DATA_ARRAY || data_type_has_members(object.type))
		return object.location;
	return location_in_memory(&scope->inspection->arena, object_number(object));
}

static bool take_pointer(struct value_scope *scope, const struct node *node, struct object *object,
			 struct error *error)
{
	struct inspection *inspection = scope->inspection;
	const char *name = node->word.text;
	struct data_type *type = dwarf_type_named(inspection, scope->variables.unit, name);

	if (!type && scope->request->btf)
		type = btf_type_named(inspection, scope->request->btf, name);
	if (!type && !inspection->dwarf && !scope->request->btf)
		return lacks_description(scope, node, error);
	if (!type)
		return NODE_FAIL(error, scope, node, NULL, "no type '%s'", name);
	object->location = location_pointing_to(&inspection->arena, pointed_by(scope, *object));
	for (uint64_t i = 0; i < node->number; i++)
		type = data_type_pointer(inspection, type);
	object->type = type;
	return true;
}

static bool take_step(struct value_scope *scope, const struct node *node, struct meaning *meaning,
		      struct error *error)
{
	struct arena *arena = &scope->inspection->arena;
	struct meaning inner = *meaning;
	struct object *object = &meaning->object;

	*meaning = (struct meaning){ inner.object };
	if (inner.is_comm)
		return NODE_FAIL(error, scope, node, NULL, "$comm can only stand alone");
	if (node->kind == NODE_MEMORY || (node->kind == NODE_TARGET && inner.untyped)) {
		struct location memory = location_moved(arena, pointed_by(scope, inner.object),
							term_constant(arena, node->number));

		*meaning = untyped_meaning(scope, memory, 0);
		meaning->addressed = node->kind == NODE_MEMORY;
		return true;
	}
	switch (node->kind) {
	case NODE_POINTER:
		return take_pointer(scope, node, object, error);
	case NODE_ADDRESS:
		object->type = data_type_pointer(scope->inspection, object->type);
		object->location = location_pointing_to(arena, object->location);
		return true;
	case NODE_TARGET:
		return take_target(scope, node, object, error);
	case NODE_ELEMENT:
		return inner.untyped ? lacks_type(scope, node, error)
				     : take_element(scope, node, object, error);
	default:
		return inner.untyped ? lacks_type(scope, node, error)
				     : take_member(scope, node, object, error);
	}
}

static bool same_operations(struct operations a, struct operations b)
{
	for (size_t i = 0; i < a.count && a.count == b.count; i++) {
		if (a.ops[i].atom != b.ops[i].atom || a.ops[i].number != b.ops[i].number)
			return false;
	}
	return a.count == b.count;
}

/* As in a debugger, a variable is shown as the last of the statements at one address leaves it. */
static void warn_of_later_change(struct value_scope *scope, const char *name)
{
	struct variable *variable = variables_find(&scope->variables, name);
	struct call_frame last = scope->variables.frame, own = last;
	Dwarf_Attribute attribute;

	own.exact_view = true;
	if (!variable || !variable->location.count || last.exact_view || !scope->site ||
	    !scope->site->is_marked || !dwarf_hasattr(&variable->entry, DW_AT_GNU_locviews) ||
	    !dwarf_attr(&variable->entry, DW_AT_location, &attribute) ||
	    same_operations(location_operations(&last, &variable->entry, &attribute),
			    location_operations(&own, &variable->entry, &attribute)))
		return;
	scope->warning =
		arena_format(&scope->inspection->arena,
			     "'%s' may show its value after line %d, which has one address "
			     "with a statement that changes it; a build with -O0 keeps them apart",
			     name, scope->site->line);
}

static bool evaluate(struct value_scope *scope, const struct node *node, bool typed,
		     struct meaning *meaning, struct error *error)
{
	bool needs_type = node->kind != NODE_MEMORY && node->kind != NODE_POINTER;

	if (names_go_global(scope, node, meaning))
		return true;
	if (node->inner ? !evaluate(scope, node->inner, needs_type, meaning, error) ||
				  !take_step(scope, node, meaning, error)
			: !meaning_of_name(scope, node, typed, meaning, error))
		return false;
	if (node->kind == NODE_VARIABLE && !node->file)
		warn_of_later_change(scope, node->word.text);
	if (meaning->object.type->kind == DATA_REFERENCE)
		meaning->object = object_target(meaning->object);
	return true;
}

bool meaning_of(struct value_scope *scope, const struct node *node, struct meaning *meaning,
		struct error *error)
{
	return evaluate(scope, node, false, meaning, error);
}

bool meaning_of_length(struct value_scope *scope, const struct cast *cast, struct meaning *length,
		       struct error *error)
{
	const struct spec *spec = scope->request->spec;
	struct arena *arena = &scope->inspection->arena;
	struct spec_word word = cast->length;

	word.text = arena_copy(arena, spec->text + word.column, word.length);

	const struct node *node = argument_parse(arena, spec, &word, error);

	if (!node || !evaluate(scope, node, true, length, error))
		return false;
	/* $argN is still a word if the parameter in it is no number. */
	if (!data_type_is_integral(length->object.type) &&
	    !evaluate(scope, node, false, length, error))
		return false;

	struct data_type *type = length->object.type;

	return (type->kind == DATA_INTEGER && !length->is_comm) ||
	       SPEC_FAIL(error, spec, word,
			 type->kind == DATA_POINTER ? "write *POINTER for what it points to" : NULL,
			 "a length must be an integer: '%s' is %s", word.text,
			 length->is_comm ? "a string" : type_name(length->object));
}
