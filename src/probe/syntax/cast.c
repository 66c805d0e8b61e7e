#include "probe/syntax/cast.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define COUNT_LIMIT 2048
#define STRING_COUNT_LIMIT 64

static const struct {
	const char *name;
	struct cast cast;
} casts[] = {
	{ "u8", { VALUE_INTEGER, 1 } },
	{ "u16", { VALUE_INTEGER, 2 } },
	{ "u32", { VALUE_INTEGER, 4 } },
	{ "u64", { VALUE_INTEGER, 8 } },
	{ "u", { VALUE_INTEGER, 0 } },
	{ "s8", { VALUE_INTEGER, 1, VALUE_SIGNED } },
	{ "s16", { VALUE_INTEGER, 2, VALUE_SIGNED } },
	{ "s32", { VALUE_INTEGER, 4, VALUE_SIGNED } },
	{ "s64", { VALUE_INTEGER, 8, VALUE_SIGNED } },
	{ "s", { VALUE_INTEGER, 0, VALUE_SIGNED } },
	{ "x8", { VALUE_INTEGER, 1, VALUE_HEX } },
	{ "x16", { VALUE_INTEGER, 2, VALUE_HEX } },
	{ "x32", { VALUE_INTEGER, 4, VALUE_HEX } },
	{ "x64", { VALUE_INTEGER, 8, VALUE_HEX } },
	{ "x", { VALUE_INTEGER, 0, VALUE_HEX } },
	{ "be16", { VALUE_INTEGER, 2, VALUE_BIG_ENDIAN } },
	{ "be32", { VALUE_INTEGER, 4, VALUE_BIG_ENDIAN } },
	{ "be64", { VALUE_INTEGER, 8, VALUE_BIG_ENDIAN } },
	{ "char", { VALUE_INTEGER, 1, VALUE_CHARACTER } },
	{ "bool", { VALUE_BOOL, 1 } },
	{ "f32", { VALUE_FLOAT, 4 } },
	{ "f64", { VALUE_FLOAT, 8 } },
	{ "float", { VALUE_FLOAT, 4 } },
	{ "double", { VALUE_FLOAT, 8 } },
	{ "pointer", { VALUE_POINTER, 8 } },
	{ "symbol", { VALUE_POINTER, 8, VALUE_SYMBOL } },
	{ "symstr", { VALUE_POINTER, 8, VALUE_SYMBOL } },
	{ "ipv4", { VALUE_IPV4, 4 } },
	{ "ipv6", { VALUE_IPV6, 16 } },
	{ "string", { VALUE_STRING, 8 } },
	{ "ustring", { VALUE_STRING, 8, .user_space = true } },
};

/* Reads a number and the character after it. */
static bool take_number(const char **text, char after, unsigned long *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtoul(*text, &end, 0);
	*text = end + (*end != '\0');
	return *end == after;
}

static bool parse_bit_field(struct cast *cast, const char *text)
{
	unsigned long width, offset, bits;

	if (!take_number(&text, '@', &width) || !take_number(&text, '/', &offset) ||
	    !take_number(&text, '\0', &bits))
		return false;
	*cast = (struct cast){ VALUE_INTEGER, bits / 8, .bit_offset = offset, .bit_size = width };
	return (bits == 8 || bits == 16 || bits == 32 || bits == 64) && width && width <= bits &&
	       offset <= bits - width;
}

static bool parse_count(struct cast *cast, const char *text, unsigned long limit)
{
	unsigned long count;

	if (!take_number(&text, ']', &count) || *text || !count || count > limit)
		return false;
	cast->count = count;
	return true;
}

bool cast_parse(struct cast *cast, const struct spec *spec, const struct spec_word *word,
		struct error *error)
{
	struct suggestions suggestions = { word->text };
	const char *text = word->text;
	size_t length = strcspn(text, "["), i;

	if (text[0] == 'b' && isdigit((unsigned char)text[1]))
		return parse_bit_field(cast, text + 1) ||
		       SPEC_FAIL(error, spec, *word, "write bWIDTH@OFFSET/BITS, such as b4@2/32",
				 "'%s' is not a bit field within 8, 16, 32 or 64 bits", text);
	for (i = 0; i < ARRAY_SIZE(casts); i++) {
		if (!strncmp(casts[i].name, text, length) && !casts[i].name[length])
			break;
		suggestions_consider(&suggestions, casts[i].name);
	}
	if (i == ARRAY_SIZE(casts))
		return SPEC_FAIL(error, spec, *word,
				 suggestions_hint(&suggestions)
					 ?: "try u32, s64, x16, string or ipv4",
				 "no type '%s'", text);
	*cast = casts[i].cast;
	if (cast->flags & VALUE_SYMBOL && spec->kind != SPEC_KERNEL)
		return SPEC_FAIL(error, spec, *word, "use :pointer, or record stacks",
				 "':%s' names only the kernel's symbols", text);

	int limit = cast->kind == VALUE_STRING ? STRING_COUNT_LIMIT : COUNT_LIMIT;

	return !text[length] || (cast->size && parse_count(cast, text + length + 1, limit)) ||
	       SPEC_FAIL(error, spec, *word, "such as u8[16]",
			 "an array needs a type with a width, and a count from 1 to %d", limit);
}

const struct value_type *cast_type(const struct cast *cast, struct point *point, u32 own_size)
{
	if (cast->count && cast->flags & VALUE_CHARACTER)
		return point_add_scalar(point, VALUE_CHARS, cast->count, 0);

	const struct value_type *element =
		point_add_scalar(point, cast->kind, cast->size ?: own_size, cast->flags);

	if (!cast->count)
		return element;
	return point_add_type(point,
			      &(struct value_type){ VALUE_ARRAY, cast->count * cast->size,
						    .count = cast->count, .element = element });
}

void cast_put(const struct cast *cast, struct point_plan *plan, struct operand value)
{
	enum point_space space = plan->space;
	u32 size = plan->field->type->size;

	if (cast->bit_size)
		value = point_plan_extract(plan, value, cast->bit_offset, cast->bit_size, false);
	if (!cast_takes_address(cast))
		point_plan_put_value(plan, 0, size, value);
	else if (cast->count || cast->kind != VALUE_STRING)
		point_plan_put_memory(plan, 0, size, value);
	if (cast->user_space)
		plan->space = SPACE_USER;
	for (u32 at = 0; cast->kind == VALUE_STRING && at < size; at += cast->size)
		point_plan_put_string(plan, at, cast->count ? point_plan_get(plan, at, 8) : value);
	plan->space = space;
}
