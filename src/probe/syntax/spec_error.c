/* Errors that point into a probe's text. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/nearest.h"
#include "probe/syntax/spec.h"

#define WIDEST_EXCERPT 200

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

static size_t width_of(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t i = 0; i < size; i++)
		width += !continues_character(text[i]);
	return width;
}

static void add_printable(struct buffer *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_add_char(
			out,
			(char)((unsigned char)text[i] < ' ' || text[i] == 0x7f ? ' ' : text[i]));
}

static void add_excerpt(struct buffer *out, const char *text, size_t column, size_t length)
{
	size_t size = strlen(text);

	column = MIN(column, size);

	size_t start = size > WIDEST_EXCERPT ? column - MIN(column, WIDEST_EXCERPT / 2) : 0;
	size_t end = MIN(size, start + WIDEST_EXCERPT);

	while (start && continues_character(text[start]))
		start--;
	while (continues_character(text[end]))
		end++;
	buffer_add_text(out, start ? "\n  ..." : "\n  ");
	add_printable(out, text + start, end - start);
	buffer_add_text(out, end < size ? "...\n  " : "\n  ");
	buffer_repeat(out, ' ', width_of(text + start, column - start) + (start ? 3 : 0));
	buffer_add_char(out, '^');
	buffer_repeat(out, '~', MAX(width_of(text + column, MIN(length, end - column)), 1) - 1);
}

bool text_fail(struct error *error, const char *text, size_t column, size_t length,
	       const char *hint, const char *format, ...)
{
	char headline[sizeof(error->message) / 2];
	struct buffer out = { 0 };
	va_list arguments;

	va_start(arguments, format);
	format_shortened(headline, sizeof(headline), format, arguments);
	va_end(arguments);
	add_printable(&out, headline, strlen(headline));
	add_excerpt(&out, text, column, length);
	if (hint) {
		buffer_add_char(&out, ' ');
		add_printable(&out, hint, strlen(hint));
	}
	snprintf(error->message, sizeof(error->message), "%s", buffer_text(&out));
	buffer_free(&out);
	return false;
}

/* In half edits, as `struct nearest` counts; SIZE_MAX if the name is nothing like it. */
static size_t distance_to(const char *typed, const char *name)
{
	size_t typed_size = strlen(typed), size = strlen(name), most = 2 * (typed_size / 3 + 1) + 1;
	struct nearest nearest = { typed };

	if (2 * (MAX(size, typed_size) - MIN(size, typed_size)) <= most)
		nearest_consider(&nearest, name);
	if (nearest.name && nearest.distance <= most &&
	    nearest.distance / 2 < MAX(size, typed_size))
		return nearest.distance;
	return typed_size >= 3 && strcasestr(name, typed) ? most + size - typed_size : SIZE_MAX;
}

void suggestions_consider(struct suggestions *suggestions, const char *name)
{
	size_t distance = distance_to(suggestions->typed, name), at = suggestions->count;

	if (distance == SIZE_MAX || strlen(name) >= sizeof(suggestions->names[0]))
		return;
	for (size_t i = 0; i < suggestions->count; i++) {
		if (!strcmp(suggestions->names[i], name))
			return;
	}
	for (; at && suggestions->distances[at - 1] > distance; at--) {
		if (at == SUGGESTION_LIMIT)
			continue;
		memcpy(suggestions->names[at], suggestions->names[at - 1],
		       sizeof(suggestions->names[0]));
		suggestions->distances[at] = suggestions->distances[at - 1];
	}
	if (at == SUGGESTION_LIMIT)
		return;
	snprintf(suggestions->names[at], sizeof(suggestions->names[0]), "%s", name);
	suggestions->distances[at] = distance;
	suggestions->count = MIN(suggestions->count + 1, SUGGESTION_LIMIT);
}

const char *suggestions_hint(struct suggestions *suggestions)
{
	struct buffer hint = { 0 };
	size_t count = suggestions->count;

	if (!count)
		return NULL;
	/* Names that are much further off than the best one only distract. */
	while (suggestions->distances[count - 1] > 2 * suggestions->distances[0])
		count--;
	for (size_t i = 0; i < count; i++)
		buffer_printf(&hint, "%s'%s'",
			      !i	      ? ""
			      : i + 1 < count ? ", "
					      : " or ",
			      suggestions->names[i]);
	snprintf(suggestions->hint, sizeof(suggestions->hint), "did you mean %s?",
		 buffer_text(&hint));
	buffer_free(&hint);
	return suggestions->hint;
}
