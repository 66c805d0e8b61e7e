#include "probe/values/values.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "probe/values/cast_rules.h"
#include "probe/values/entry_plans.h"
#include "probe/values/field_list.h"
#include "probe/values/field_source.h"
#include "probe/values/value_path.h"
#include "probe/values/value_types.h"

/* Each field has an equal share of a hit, within these bounds. */
#define SHARED_BYTES (POINT_FIXED_LIMIT - 2048)
#define SMALLEST_SHARE 16
#define LARGEST_SHARE 16384

struct compiler {
	const struct value_request *request;
	struct inspection inspection;
	struct value_scope *scopes;
	size_t site_count;
	struct point *point;
	struct shape_limits limits;
	const char *warning;

	/* For each field of the point, one for each site. */
	struct field_sources {
		struct field_source *at;
	} * sources;
};

static void open_inspection(struct inspection *inspection, const struct value_request *request,
			    bool with_binary)
{
	inspection_open(inspection, with_binary ? request->binary : NULL);
	inspection->in_kernel = request->spec ? request->spec->kind == SPEC_KERNEL : !!request->btf;
	inspection->kernel_symbol = request->kernel_symbol;
	inspection->context = request->context;
}

static bool find_source(struct compiler *compiler, struct value_scope *scope,
			const struct wanted_field *field, struct field_source *source,
			struct error *error)
{
	const struct spec_argument *argument = field->argument;
	struct meaning meaning, length;

	if (field->implied && !variables_find(&scope->variables, field->node->word.text))
		return false;
	if (!meaning_of(scope, field->node, &meaning, error))
		return false;

	const struct cast *cast = field->cast;
	struct misfit misfit = cast ? misfit_of(cast, meaning, field->node) : (struct misfit){ 0 };

	if (!misfit.reason && cast && cast->is_buffer) {
		if (!meaning_of_length(scope, cast, &length, error))
			return false;
		field_source_of_buffer(source, meaning, cast, length);
		return true;
	}
	if (!misfit.reason && field_source_of(source, meaning, cast, compiler->limits))
		return true;
	source->kind = SOURCE_MISMATCH;
	return SPEC_FAIL(
		error, compiler->request->spec, *(cast ? &argument->type : &argument->expression),
		misfit.hint, "%s: '%s' is %s",
		misfit.reason ?: "spoor cannot show a value of this type",
		argument->expression.text,
		meaning.is_comm ? "the thread's name" : data_type_declare(meaning.object.type, ""));
}

static bool is_plain_integer(const struct value_type *type)
{
	return type->kind == VALUE_INTEGER && !(type->flags & VALUE_BIG_ENDIAN);
}

/* The narrowest integer that holds all values of two. */
static struct value_type common_integer(const struct value_type *a, const struct value_type *b)
{
	u32 sign = (a->flags | b->flags) & VALUE_SIGNED;
	u32 a_size = a->size << (sign && !(a->flags & VALUE_SIGNED));
	u32 b_size = b->size << (sign && !(b->flags & VALUE_SIGNED));

	return (struct value_type){ VALUE_INTEGER, MIN(MAX(a_size, b_size), 16),
				    sign | (a->flags & b->flags) };
}

/* Sites can differ, as the instances of a template do. */
static const struct value_type *agree_on_type(struct compiler *compiler,
					      const struct wanted_field *field,
					      struct field_source *sources)
{
	struct field_source *end = sources + compiler->site_count;
	struct value_type chosen = { VALUE_KIND_COUNT };

	for (struct field_source *source = sources; source < end; source++) {
		const struct value_type *own = source->type;

		if (!own || source->kind == SOURCE_MISMATCH)
			continue;
		if (chosen.kind == VALUE_KIND_COUNT)
			chosen = *own;
		else if (is_plain_integer(&chosen) && is_plain_integer(own) &&
			 !same_value_type(&chosen, own))
			chosen = common_integer(&chosen, own);
	}
	if (chosen.kind == VALUE_KIND_COUNT) {
		struct cast cast = cast_for_word(*field->cast, compiler->inspection.word_size);

		return cast_type(&cast, compiler->point, 0);
	}
	for (struct field_source *source = sources; source < end; source++) {
		const struct value_type *own = source->type;

		if (!own || source->kind == SOURCE_MISMATCH || same_value_type(&chosen, own))
			continue;
		if (is_plain_integer(&chosen) && is_plain_integer(own)) {
			field_source_widen(source, &compiler->inspection.arena);
			continue;
		}
		source->kind = SOURCE_MISMATCH;
		compiler->warning = arena_format(&compiler->inspection.arena,
						 "'%s' is %s at one site and %s at another, "
						 "where it shows as unreadable",
						 field->name, chosen.name ?: "an integer",
						 own->name ?: "an integer");
	}
	return add_value_type(compiler->point, &chosen);
}

static bool add_field(struct compiler *compiler, const struct wanted_field *field,
		      struct error *error)
{
	struct arena *arena = &compiler->inspection.arena;
	struct field_source *sources =
		arena_allocate(arena, compiler->site_count, sizeof(*sources));
	const struct spec *spec = compiler->request->spec;
	struct error later;
	bool found = false;

	for (size_t i = 0; i < compiler->site_count; i++)
		found |= find_source(compiler, &compiler->scopes[i], field, &sources[i],
				     i ? &later : error);
	if (!found && (field->implied || spec_is_glob(spec))) {
		if (field->node->kind != NODE_SPECIAL)
			compiler->warning = arena_format(
				arena, "'%s' cannot be shown here, and is left out", field->name);
		return true;
	}
	if (!found)
		return false;

	const struct value_type *type = agree_on_type(compiler, field, sources);

	compiler->sources[compiler->point->field_count].at = sources;
	return (type && point_add_field(compiler->point, field->name, type)) ||
	       SPEC_FAIL(error, spec, field->argument->expression,
			 "ask for fewer or smaller values",
			 "'%s' does not fit in the %d bytes of an event", field->name,
			 POINT_FIXED_LIMIT);
}

static bool add_fields(struct compiler *compiler, struct error *error)
{
	struct field_list list;

	if (!field_list_of(&list, compiler->scopes, compiler->site_count, error))
		return false;

	u32 share = MAX(SHARED_BYTES / MAX(list.count, 1), SMALLEST_SHARE),
	    asked = compiler->request->string_limit;

	compiler->limits = (struct shape_limits){ MIN(share, LARGEST_SHARE), share,
						  asked ? MAX(point_string_limit(asked), 1) : 0 };
	compiler->sources = arena_allocate(&compiler->inspection.arena,
					   compiler->point->field_count + list.count + 1,
					   sizeof(*compiler->sources));
	for (size_t i = 0; i < list.count; i++) {
		if (!add_field(compiler, &list.items[i], error))
			return false;
	}
	return true;
}

struct site_fields {
	const struct compiler *compiler;
	size_t site;
};

static void put_fields(struct point_plan *plan, void *context)
{
	const struct site_fields *fields = context;
	const struct compiler *compiler = fields->compiler;

	for (size_t i = 0; i < plan->point->field_count; i++) {
		if (compiler->sources[i].at)
			add_field_steps(plan, &plan->point->fields[i],
					&compiler->sources[i].at[fields->site],
					&compiler->scopes[fields->site]);
	}
}

static bool add_plan(struct compiler *compiler, size_t site, struct probe_values *values,
		     struct error *error)
{
	const struct value_request *request = compiler->request;
	struct point_plan *plan = &values->plans[values->plan_count++];

	point_plan_init(plan, compiler->point,
			compiler->inspection.in_kernel ? SPACE_ANY : SPACE_USER);
	if (!point_plan_complete(plan, request->string_limit, request->filter, put_fields,
				 &(struct site_fields){ compiler, site }, error))
		return false;
	compiler->warning = compiler->scopes[site].warning ?: compiler->warning;
	values->needs_vectors |= plan->steps->flags & SITE_NEEDS_VECTORS;
	return true;
}

bool values_compile(struct probe_values *values, struct point *point,
		    const struct value_request *request, struct error *error)
{
	struct compiler compiler = { request, .site_count = MAX(request->site_count, 1),
				     .point = point };

	/* Without arguments, no debug information is read. */
	bool has_arguments = request->spec->argument_count;

	open_inspection(&compiler.inspection, request, has_arguments);
	compiler.scopes = arena_allocate(&compiler.inspection.arena, compiler.site_count,
					 sizeof(*compiler.scopes));
	for (size_t i = 0; i < compiler.site_count; i++) {
		compiler.scopes[i] = (struct value_scope){ request, &compiler.inspection };
		if (has_arguments)
			value_scope_open(&compiler.scopes[i], &compiler.inspection, request, i);
	}
	*values = (struct probe_values){ allocate(compiler.site_count, sizeof(*values->plans)) };

	bool compiled = add_fields(&compiler, error);

	for (size_t i = 0; compiled && i < compiler.site_count; i++)
		compiled = add_plan(&compiler, i, values, error);
	if (compiled)
		add_entry_plans(values, compiler.scopes);
	if (!compiled)
		values_free(values);
	else if (compiler.warning)
		values->warning = copy_string(compiler.warning);
	inspection_close(&compiler.inspection);
	return compiled;
}

void values_free(struct probe_values *values)
{
	for (size_t i = 0; i < values->plan_count + values->entry_plan_count; i++)
		point_plan_free(&values->plans[i]);
	free(values->plans);
	free(values->warning);
	*values = (struct probe_values){ 0 };
}

static void list_variable(struct variable_list *list, const struct variable *variable,
			  bool is_global)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i].name, variable->name))
			return;
	}

	struct listed_variable item = {
		copy_string(variable->name),
		copy_string(data_type_declare(variable->type, "")),
		copy_string(data_type_declare(variable->type, variable->name)),
		variable->is_parameter,
		is_global,
		variable->location.count,
	};

	APPEND(list->items, list->count, item);
}

struct variable_list values_list(const struct value_request *request, size_t site,
				 bool with_globals)
{
	struct variable_list list = { 0 };
	struct variable *globals = NULL;
	struct inspection inspection;
	struct value_scope scope;
	size_t count = 0;

	open_inspection(&inspection, request, true);
	value_scope_open(&scope, &inspection, request, site);
	list.is_described = scope.variables.result;
	for (size_t i = 0; i < scope.variables.count; i++) {
		const char *name = scope.variables.items[i].name;

		if (name)
			list_variable(&list, variables_find(&scope.variables, name), false);
	}
	if (with_globals)
		globals = globals_of_unit(&scope.variables, &count);
	for (size_t i = 0; i < count; i++)
		list_variable(&list, global_locate(&scope.variables, &globals[i]), true);
	inspection_close(&inspection);
	return list;
}

void variable_list_free(struct variable_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].name);
		free(list->items[i].type);
		free(list->items[i].declaration);
	}
	free(list->items);
	*list = (struct variable_list){ 0 };
}
