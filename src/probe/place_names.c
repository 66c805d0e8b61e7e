/* What a probe's event is called. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "probe/place.h"
#include "probe/syntax/spec_words.h"

static const char *const sign_names[] = {
	['+'] = "plus",	   ['-'] = "minus", ['*'] = "star",  ['/'] = "slash",
	['%'] = "percent", ['^'] = "xor",   ['&'] = "and",   ['|'] = "or",
	['~'] = "tilde",   ['!'] = "not",   ['='] = "equal", ['<'] = "less",
	['>'] = "greater", [','] = "comma", ['('] = "call",  ['['] = "index",
};

static void add_separator(struct buffer *out)
{
	if (out->size && out->bytes[out->size - 1] != '_')
		buffer_add_char(out, '_');
}

/* "ns::A::operator+=" becomes ns_A_operator_plus_equal, and "A::~A" A_destroy_A. */
static void add_identifier(struct buffer *out, const char *text)
{
	const char *operator_name = strstr(text, "operator");

	for (const char *at = text; *at; at++) {
		size_t sign = (unsigned char)*at;

		if (is_name_character(*at)) {
			buffer_add_char(out, *at);
			continue;
		}
		if (at[1] || !strchr(")]>", *at) || (operator_name && *at == '>'))
			add_separator(out);
		if (operator_name && at > operator_name && sign < ARRAY_SIZE(sign_names) &&
		    sign_names[sign])
			buffer_add_text(out, sign_names[sign]);
		else if (*at == '~')
			buffer_add_text(out, "destroy_");
	}
}

char *place_group(const struct spec *spec)
{
	struct buffer group = { 0 };

	if (spec->group.text)
		return copy_string(spec->group.text);
	buffer_add_text(&group, "probe");
	if (spec->kind != SPEC_KERNEL) {
		const char *name = basename(spec->binary.text);

		buffer_add_char(&group, '_');
		buffer_add(&group, name, skip_name(name, 0));
	}
	buffer_add_char(&group, '\0');
	return group.bytes;
}

char *place_name(const struct spec *spec, const char *function)
{
	struct buffer name = { 0 };

	if (spec->name.text)
		return copy_string(spec->name.text);
	add_identifier(&name, function);
	if (spec->is_return)
		buffer_add_text(&name, "__return");
	else if (spec->has_line && spec->line)
		buffer_printf(&name, "_L%d", spec->line);
	else if (spec->has_offset && spec->offset)
		buffer_printf(&name, "_0x%" PRIx64, spec->offset);
	buffer_add_char(&name, '\0');
	return name.bytes;
}
