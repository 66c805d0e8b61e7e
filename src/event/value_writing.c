/* Hands a point's values to a writer. */
#include <arpa/inet.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "event/tracepoint.h"
#include "event/value.h"

#define DIGITS_SIZE 48

static void write_wide_integer(struct writer *out, const struct point_value *value)
{
	char digits[DIGITS_SIZE], *next = digits + sizeof(digits);
	unsigned __int128 number;

	memcpy(&number, value->bytes, sizeof(number));

	bool negative = value->type->flags & VALUE_SIGNED && (__int128)number < 0;

	if (negative)
		number = -number;

	long double magnitude = (long double)number;

	*--next = '\0';
	do
		*--next = (char)('0' + number % 10);
	while (number /= 10);
	if (negative)
		*--next = '-';
	write_real(out, negative ? -magnitude : magnitude, next);
}

static enum number_format format_of(const struct writer *out, const struct value_type *type)
{
	if (out->for_people && type->flags & VALUE_CHARACTER && type->size == 1)
		return NUMBER_CHARACTER;
	if (type->flags & VALUE_HEX && (out->for_people || !(type->flags & VALUE_SIGNED)))
		return NUMBER_HEX;
	return type->flags & VALUE_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED;
}

static void write_integer(struct writer *out, const struct point_value *value)
{
	if (value->type->size == 16 && !value->bit_size)
		return write_wide_integer(out, value);

	enum number_format format = format_of(out, value->type);
	u64 number = value_integer(value);

	if (format == NUMBER_HEX && value->type->size < 8)
		number &= (1ULL << value->type->size * 8) - 1;
	write_number(out, number, format);
}

static void write_enum(struct writer *out, const struct point_value *value)
{
	const struct value_type *type = value->type;
	struct constant constant = { value_integer(value), format_of(out, type),
				     value_enum_name(value) };

	if (constant.name || !(type->flags & VALUE_BITS) || !constant.value)
		return write_constant(out, constant);

	struct flags flags = { constant.value, constant.value, .format = NUMBER_HEX };

	for (u32 i = 0; i < type->count; i++) {
		u64 bits = type->names[i].value;

		if (bits && (flags.unnamed & bits) == bits) {
			flags.names[flags.count++] = type->names[i].name;
			flags.unnamed &= ~bits;
		}
	}
	write_flags(out, &flags);
}

/* With the fewest digits that read back as the same number. */
static void spell_float(char digits[DIGITS_SIZE], long double number, u32 size)
{
	int precision = size == 4 ? FLT_DIG : size == 8 ? DBL_DIG : LDBL_DIG;

	for (; precision <= LDBL_DECIMAL_DIG; precision++) {
		if (size > 8)
			snprintf(digits, DIGITS_SIZE, "%.*Lg", precision, number);
		else
			snprintf(digits, DIGITS_SIZE, "%.*g", precision, (double)number);
		if (number == (size == 4   ? strtof(digits, NULL)
			       : size == 8 ? strtod(digits, NULL)
					   : strtold(digits, NULL)))
			return;
	}
}

static void write_float(struct writer *out, const struct point_value *value)
{
	long double number = value_float(value);
	char digits[DIGITS_SIZE] = "nan";

	if (!isnan(number))
		spell_float(digits, number, value->type->size);
	write_real(out, number, digits);
}

static void write_pointer(struct writer *out, const struct point_value *value)
{
	u64 address = value_integer(value), start;
	bool is_kernel = (s64)address < 0 && value->type->flags & VALUE_SYMBOL;
	const char *symbol =
		is_kernel ? kernel_symbol_at(value->definitions, address, &start) : NULL;
	const char *text = is_kernel ? kernel_string_at(value->definitions, address) : NULL;

	if (text)
		write_string(out, text, strlen(text), 0);
	else if (!symbol)
		write_address(out, address, ABSENT_BY_CHOICE);
	else if (address == start)
		write_word(out, symbol);
	else
		write_wordf(out, "%s+0x%llx", symbol, address - start);
}

static void write_ip_address(struct writer *out, const struct point_value *value)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(value->type->kind == VALUE_IPV4 ? AF_INET : AF_INET6, value->bytes, text,
		  sizeof(text));
	write_word(out, text);
}

static void write_members(struct writer *out, const struct point_value *value)
{
	for (u32 i = 0; i < value->type->count; i++) {
		const char *name = value->type->members[i].name;
		struct point_value member = value_at(value, i);

		if (!*name && member.type->kind == VALUE_STRUCT) {
			write_members(out, &member);
			continue;
		}
		write_field(out, name);
		write_value(out, &member);
	}
}

/* `label` may be NULL. */
static void write_group(struct writer *out, const struct point_value *value, const char *label)
{
	bool is_tuple = value->type->flags & VALUE_TUPLE;
	bool has_names = value->type->kind == VALUE_STRUCT && !is_tuple;

	write_begin_labelled(out,
			     has_names			   ? GROUP_STRUCT
			     : is_tuple && out->for_people ? GROUP_CALL
							   : GROUP_ARRAY,
			     label);
	if (has_names) {
		write_members(out, value);
	} else {
		for (size_t i = 0, count = value_count(value); i < count; i++) {
			struct point_value element = value_at(value, i);

			write_value(out, &element);
		}
	}
	if (value->type->flags & VALUE_SHORTENED)
		write_more(out, 0, ABSENT_UNCAPTURED);
	else if (value->state == VALUE_CUT)
		write_more(out, 0, ABSENT_BY_CHOICE);
	write_end(out);
}

/* None, Some(1), Pair(1, 2) and Box{w=1} are "None", {"Some":1}, {"Pair":[1,2]} and
 * {"Box":{"w":1}}. */
static void write_variant(struct writer *out, const struct point_value *value)
{
	const char *name = value_variant(value)->name;
	struct point_value held = value_at(value, 0);
	bool is_group = held.type->kind == VALUE_STRUCT && held.type->flags & VALUE_PAYLOAD;
	bool is_untagged = value->type->flags & VALUE_UNTAGGED;

	if (value_holds_nothing(held.type))
		return is_untagged && !out->for_people ? write_address(out, 0, ABSENT_BY_CHOICE)
						       : write_word(out, name);
	if (is_untagged)
		return write_value(out, &held);
	if (out->for_people && is_group && value_is_present(&held))
		return write_group(out, &held, name);
	write_begin_labelled(out, GROUP_CALL, name);
	write_field(out, name);
	write_value(out, &held);
	write_end(out);
}

static void write_absent(struct writer *out, const struct point_value *value)
{
	u64 address;

	if (value->state == VALUE_NULL)
		return write_address(out, 0, ABSENT_BY_CHOICE);
	write_missing(out, value->state == VALUE_OPTIMISED_OUT ? ABSENT_OPTIMISED_OUT
							       : ABSENT_UNREADABLE);
	if (value->state == VALUE_UNREADABLE && value->size == sizeof(address)) {
		memcpy(&address, value->bytes, sizeof(address));
		write_comment(out, "0x%llx", address);
	}
}

void write_value(struct writer *out, const struct point_value *value)
{
	if (!value_is_present(value))
		return write_absent(out, value);
	switch (value->type->kind) {
	case VALUE_BOOL:
		if (value_integer(value) <= 1)
			return write_boolean(out, value_integer(value));
		return write_integer(out, value);
	case VALUE_ENUM:
		return write_enum(out, value);
	case VALUE_FLOAT:
		return write_float(out, value);
	case VALUE_POINTER:
		return write_pointer(out, value);
	case VALUE_STRING:
	case VALUE_CHARS:
		return write_string(out, value->bytes, value->size,
				    value->state == VALUE_CUT ? STRING_CUT : 0);
	case VALUE_ARRAY:
	case VALUE_LIST:
	case VALUE_STRUCT:
		return write_group(out, value, NULL);
	case VALUE_VARIANT:
		return write_variant(out, value);
	case VALUE_IPV4:
	case VALUE_IPV6:
		return write_ip_address(out, value);
	default:
		return write_integer(out, value);
	}
}
