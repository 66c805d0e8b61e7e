#include "script/field_names.h"

#include <ctype.h>
#include <event-parse.h>
#include <stdlib.h>

#include "base/memory.h"
#include "event/tracepoint.h"

static const char *field_in(const struct tep_print_arg *argument)
{
	if (!argument)
		return NULL;
	if (argument->type == TEP_PRINT_TYPE)
		return field_in(argument->typecast.item);
	if (argument->type == TEP_PRINT_OP)
		return field_in(argument->op.left) ?: field_in(argument->op.right);
	return argument->type == TEP_PRINT_FIELD ? argument->field.name : NULL;
}

static void add_named(struct named_fields *fields, const struct tep_print_arg *value,
		      const char *delimiter, const struct tep_print_flag_sym *names)
{
	struct named_field field = { field_in(value), delimiter };

	if (!field.field)
		return;
	for (; names; names = names->next) {
		if (names->str && names->value && isdigit((unsigned char)*names->value))
			APPEND(field.names, field.name_count,
			       ((struct value_name){ names->str,
						     strtoull(names->value, NULL, 0) }));
	}
	APPEND(fields->all, fields->count, field);
}

static void search(struct named_fields *fields, const struct tep_print_arg *argument)
{
	if (!argument)
		return;
	if (argument->type == TEP_PRINT_FLAGS) {
		add_named(fields, argument->flags.field, argument->flags.delim ?: "",
			  argument->flags.flags);
	} else if (argument->type == TEP_PRINT_SYMBOL) {
		add_named(fields, argument->symbol.field, NULL, argument->symbol.symbols);
	} else if (argument->type == TEP_PRINT_TYPE) {
		search(fields, argument->typecast.item);
	} else if (argument->type == TEP_PRINT_OP) {
		search(fields, argument->op.left);
		search(fields, argument->op.right);
	}
}

static void add_enum(struct named_fields *fields, const struct point_field *field)
{
	const struct value_type *type = field->type;
	struct named_field named = { field->name, type->flags & VALUE_BITS ? "|" : NULL };

	for (u32 i = 0; i < type->count; i++)
		APPEND(named.names, named.name_count, type->names[i]);
	APPEND(fields->all, fields->count, named);
}

struct named_fields named_fields_of(const struct point *point)
{
	struct tep_event *event = tracepoint_parse(point);
	struct named_fields fields = { .format = event };

	for (const struct tep_print_arg *next = event ? event->print_fmt.args : NULL; next;
	     next = next->next)
		search(&fields, next);
	for (size_t i = 0; !event && i < point->field_count; i++) {
		if (point->fields[i].type->kind == VALUE_ENUM)
			add_enum(&fields, &point->fields[i]);
	}
	return fields;
}

void named_fields_free(struct named_fields *fields)
{
	for (size_t i = 0; i < fields->count; i++)
		free(fields->all[i].names);
	free(fields->all);
	tracepoint_parse_free(fields->format);
}
