/* What a probe's event is called. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "probe/place.h"
#include "probe/spec_words.h"

static void add_identifier(struct buffer *out, const char *text)
{
	for (size_t i = 0; text[i]; i++) {
		if (is_name_character(text[i]))
			buffer_add_char(out, text[i]);
		else if (text[i] == '~')
			buffer_add_text(out, "destroy_");
		else if (out->size && out->bytes[out->size - 1] != '_')
			buffer_add_char(out, '_');
	}
}

char *place_group(const struct spec *spec)
{
	struct buffer group = { 0 };

	if (spec->group.text)
		return format_string("%s", spec->group.text);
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
		return format_string("%s", spec->name.text);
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
