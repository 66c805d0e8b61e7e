#include "script/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "script/language.h"
#include "script/value_builder.h"

/* Python's keywords, Perl's $_, and what a skeleton's handler uses itself. */
#define RESERVED                                                                                    \
	" False None True and as assert async await break class continue def del elif else except " \
	"finally for from global if import in is lambda nonlocal not or pass raise return try "     \
	"while with yield _ __debug__ event_name context common_cpu common_secs common_nsecs "      \
	"common_pid common_comm common_callchain perf_sample_dict print_event address flag_str "    \
	"symbol_str decoded_event decoded_text "

static bool is_among(const char *word, const char *words)
{
	char spaced[64];

	return snprintf(spaced, sizeof(spaced), " %s ", word) < (int)sizeof(spaced) &&
	       !strchr(word, ' ') && strstr(words, spaced);
}

static bool is_taken(const struct script_fields *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++) {
		if (!strcmp(fields->all[i].parameter, name))
			return true;
	}
	return is_among(name, RESERVED);
}

static void add_field(struct script_fields *fields, struct script_field field)
{
	field.parameter = identifier_of(field.name);
	while (is_taken(fields, field.parameter)) {
		char *longer = format_string("%s_", field.parameter);

		free(field.parameter);
		field.parameter = longer;
	}
	APPEND(fields->all, fields->count, field);
}

static struct script_field describe_raw(const struct point_field *field)
{
	const struct value_type *type = field->type;
	bool is_number = type->kind < VALUE_STRING && field->place == PLACE_FIXED && type->size &&
			 type->size <= sizeof(u64) && powerof2(type->size);
	enum script_field_kind number =
		type->flags & VALUE_SIGNED ? FIELD_OF_SIGNED : FIELD_OF_UNSIGNED;
	enum script_field_kind array = type->kind == VALUE_CHARS ? FIELD_OF_TEXT : FIELD_OF_BYTES;

	return (struct script_field){
		field->name,
		.kind = is_number ? number : array,
		.field = field,
		.size = type->size,
		.is_address = is_number && (type->kind == VALUE_POINTER ||
					    !strncmp(field->name, "__probe_", strlen("__probe_"))),
	};
}

struct script_fields script_fields_of(const struct perf_type *type)
{
	const struct point *point = type->point;
	struct script_fields fields = { 0 };
	bool at_return = point->flags & POINT_AT_RETURN;

	if (type->is_probe)
		add_field(&fields,
			  (struct script_field){ at_return ? "__probe_func" : "__probe_ip",
						 .kind = FIELD_OF_IP, .is_address = true });
	if (type->is_probe && at_return)
		add_field(&fields, (struct script_field){ "__probe_ret_ip", .kind = FIELD_OF_CALLER,
							  .is_address = true });
	for (size_t i = 0; i < point->field_count; i++) {
		const struct point_field *field = &point->fields[i];

		add_field(&fields,
			  field->place != PLACE_CAPTURED
				  ? describe_raw(field)
				  : (struct script_field){
					    field->name, .kind = FIELD_OF_VALUE, .field = field,
					    .is_address = field->type->kind == VALUE_POINTER });
	}
	return fields;
}

void script_fields_free(struct script_fields *fields)
{
	for (size_t i = 0; i < fields->count; i++)
		free(fields->all[i].parameter);
	free(fields->all);
}

static struct script_value raw_number(const struct script_field *field, const struct point_hit *hit)
{
	u32 offset = field->field->offset, shift = (64 - 8 * field->size) % 64;

	if ((size_t)offset + field->size > hit->size)
		return (struct script_value){ SCRIPT_NULL };

	u64 number = load_unsigned(hit->data + offset, field->size);

	return field->kind == FIELD_OF_SIGNED ? signed_value((s64)(number << shift) >> shift)
					      : unsigned_value(number);
}

static struct script_value raw_bytes(const struct script_field *field, const struct point_hit *hit)
{
	struct byte_range range =
		point_hit_bytes(hit, field->field->place, field->field->offset, field->size);

	return field->kind == FIELD_OF_TEXT
		       ? bytes_value(SCRIPT_TEXT, range.bytes,
				     range.size ? strnlen((const char *)range.bytes, range.size)
						: 0)
		       : bytes_value(SCRIPT_BYTE_ARRAY, range.bytes, range.size);
}

/* For what has no closer match than its JSON: addresses as text, and the longest integers. */
static struct script_value as_in_json(struct arena *arena, const struct point_value *value)
{
	struct value_builder builder;

	value_builder_init(&builder, arena, false);
	write_value(&builder.fields.writer, value);

	struct script_value map = value_builder_take(&builder);

	field_writer_free(&builder.fields);
	return *map.first;
}

static struct script_value typed_value(struct arena *arena, const struct point_value *value);

static bool is_list(const struct value_type *type)
{
	return value_has_elements(type) || type->flags & VALUE_TUPLE;
}

/* Laid out as in JSON. */
static struct script_value variant_value(struct arena *arena, const struct point_value *value)
{
	struct collection named = collection_of(SCRIPT_MAP, arena);
	struct point_value held = value_at(value, 0);

	if (value_holds_nothing(held.type))
		return as_in_json(arena, value);
	if (value->type->flags & VALUE_UNTAGGED)
		return typed_value(arena, &held);
	collect(&named, value_variant(value)->name, typed_value(arena, &held));
	return named.value;
}

static void collect_parts(struct collection *parts, const struct point_value *value)
{
	for (size_t i = 0; i < value_count(value); i++) {
		struct point_value part = value_at(value, i);
		const char *name = is_list(value->type) ? NULL : value->type->members[i].name;

		if (name && !*name && part.type->kind == VALUE_STRUCT)
			collect_parts(parts, &part);
		else
			collect(parts, name, typed_value(parts->arena, &part));
	}
}

static struct script_value typed_value(struct arena *arena, const struct point_value *value)
{
	static const char *const absences[] = { [VALUE_OPTIMISED_OUT] = "(optimised out)",
						[VALUE_UNREADABLE] = "(fault)",
						[VALUE_NULL] = "(null)" };
	const struct value_type *type = value->type;
	bool is_text = type->kind == VALUE_STRING || type->kind == VALUE_CHARS;

	if (!value_is_present(value))
		return text_value(is_text && value->state <= VALUE_NULL ? absences[value->state]
									: NULL);
	if (is_text)
		return bytes_value(SCRIPT_TEXT, value->bytes, value->size);
	if (type->kind == VALUE_FLOAT)
		return (struct script_value){ SCRIPT_FLOAT, .real = (double)value_float(value) };
	if (type->kind == VALUE_VARIANT)
		return variant_value(arena, value);
	if (value_has_parts(type)) {
		struct collection parts =
			collection_of(is_list(type) ? SCRIPT_LIST : SCRIPT_MAP, arena);

		collect_parts(&parts, value);
		return parts.value;
	}
	if (type->kind == VALUE_IPV4 || type->size > sizeof(u64))
		return as_in_json(arena, value);
	return type->flags & VALUE_SIGNED ? signed_value((s64)value_integer(value))
					  : unsigned_value(value_integer(value));
}

struct script_value field_value(struct arena *arena, const struct script_field *field,
				const struct perf_event *event)
{
	if (event->unknown_fields &&
	    event->unknown_fields >> (field->field - event->type->point->fields) & 1)
		return text_value(field->kind == FIELD_OF_TEXT ? "(unknown)" : NULL);
	switch (field->kind) {
	case FIELD_OF_SIGNED:
	case FIELD_OF_UNSIGNED:
		return raw_number(field, &event->hit);
	case FIELD_OF_TEXT:
	case FIELD_OF_BYTES:
		return raw_bytes(field, &event->hit);
	case FIELD_OF_IP:
		return unsigned_value(event->ip);
	case FIELD_OF_CALLER:
		return unsigned_value(perf_event_caller(event));
	default: {
		struct point_value value = point_hit_value(&event->hit, field->field);

		return typed_value(arena, &value);
	}
	}
}
