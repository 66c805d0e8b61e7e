#include "probe/syntax/cast.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "probe/syntax/spec_words.h"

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
	{ "buffer", { VALUE_STRING, 8, .is_buffer = true } },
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

/* Takes the column of what follows the word "buffer". */
static bool parse_length(struct cast *cast, const struct spec *spec, const struct spec_word *word,
			 size_t at, struct error *error)
{
	size_t end = word->column + word->length - 1,
	       start = skip_spaces(spec->text, at + (at < end));

	if (spec->text[at] != '[' || skip_unit(spec->text, at) != end + 1 || start >= end ||
	    spec->text[start] == ':')
		return SPEC_FAIL(error, spec, *word,
				 "as in buffer[len], buffer[$arg3] or buffer[16]",
				 "a buffer needs its length in brackets");

	size_t colon = MIN(find_stop(spec->text, start, ":"), end);

	cast->length = (struct spec_word){ NULL, start, colon - start };
	if (colon == end)
		return true;

	struct spec_word name = word_verbatim(spec->text, colon + 1, end);
	SCOPED_MEMORY char *text = name.text;
	struct cast type = { 0 };

	if (text && !strchr(text, '[') && !cast_parse(&type, spec, &name, error))
		return false;
	cast->length_size = type.size;
	cast->length_is_signed = type.flags & VALUE_SIGNED;
	return (type.size && type.kind == VALUE_INTEGER && !type.bit_size &&
		!(type.flags & ~(VALUE_SIGNED | VALUE_HEX))) ||
	       SPEC_FAIL(error, spec, name, "such as s32 or u64",
			 "a length's type must be an integer with a width");
}

bool cast_parse(struct cast *cast, const struct spec *spec, const struct spec_word *word,
		struct error *error)
{
	const char *text = word->text;
	size_t length = strcspn(text, "["), i;
	SCOPED_MEMORY char *name = format_string("%.*s", (int)length, text);
	struct suggestions suggestions = { name };

	if (text[0] == 'b' && isdigit((unsigned char)text[1]))
		return parse_bit_field(cast, text + 1) ||
		       SPEC_FAIL(error, spec, *word, "write bWIDTH@OFFSET/BITS, such as b4@2/32",
				 "'%s' is not a bit field within 8, 16, 32 or 64 bits", text);
	for (i = 0; i < ARRAY_SIZE(casts); i++) {
		if (!strcmp(casts[i].name, name))
			break;
		suggestions_consider(&suggestions, casts[i].name);
	}
	if (i == ARRAY_SIZE(casts))
		return SPEC_FAIL(error, spec, *word,
				 suggestions_hint(&suggestions)
					 ?: "try u32, s64, x16, string, buffer[LENGTH] or ipv4",
				 "no type '%s'", text);
	*cast = casts[i].cast;
	if (cast->is_buffer)
		return parse_length(cast, spec, word, word->column + length, error);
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

static struct misfit float_misfit(const struct cast *cast, u32 size)
{
	if (cast_takes_address(cast))
		return (struct misfit){ "a floating-point number cannot be an address" };
	if (cast->kind == VALUE_FLOAT && cast->size != size)
		return (struct misfit){ "this is a floating-point number of another width",
					"leave the type out" };
	if (cast->kind != VALUE_FLOAT &&
	    (cast->kind != VALUE_INTEGER || cast->flags & ~(VALUE_SIGNED | VALUE_HEX) ||
	     (cast->size ?: size) != size))
		return (struct misfit){ "a floating-point number is not converted",
					"leave the type out, or write :x for its bits" };
	return (struct misfit){ 0 };
}

struct misfit cast_misfit(const struct cast *cast, enum value_kind kind, u32 size, u32 word_size)
{
	bool is_swapped = cast->flags & VALUE_BIG_ENDIAN || cast->kind == VALUE_IPV4;

	if (kind == VALUE_FLOAT)
		return float_misfit(cast, size);
	if (cast_takes_address(cast))
		return (struct misfit){ size < word_size ? "a value this small cannot be an address"
							 : NULL };
	if (cast->kind == VALUE_FLOAT && (kind == VALUE_POINTER || cast->size != size))
		return (struct misfit){ "the bits of a float must be in an integer of its width",
					kind == VALUE_POINTER
						? "write +0(POINTER) for what it points to"
						: NULL };
	if ((is_swapped && cast->size > size) || cast->bit_offset + cast->bit_size > 8 * size)
		return (struct misfit){ "the type takes more bits than the value has" };
	return (struct misfit){ 0 };
}

void cast_put(const struct cast *cast, struct point_plan *plan, struct operand value, u32 word_size)
{
	enum point_space space = plan->space;
	u32 size = plan->field->type->size;

	if (cast->bit_size)
		value = point_plan_extract(plan, value, cast->bit_offset, cast->bit_size, false);
	if (!cast_takes_address(cast))
		return point_plan_put_value(plan, 0, size, value);
	if (cast->kind != VALUE_STRING)
		return point_plan_put_memory(plan, 0, size, value);
	if (cast->count)
		point_plan_put_memory(plan, 0, cast->count * word_size, value);
	if (cast->user_space)
		plan->space = SPACE_USER;

	/* The slots take the pointers' place, and may be wider. */
	struct operand pointers[STRING_COUNT_LIMIT] = { value };

	for (u32 i = 0; i < cast->count; i++)
		pointers[i] = point_plan_get(plan, i * word_size, word_size);
	for (u32 i = 0; i < size / cast->size; i++)
		point_plan_put_string(plan, i * cast->size, pointers[i]);
	plan->space = space;
}
