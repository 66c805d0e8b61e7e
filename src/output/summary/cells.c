#include "output/summary/cells.h"

#include <stdio.h>

#include "output/escape.h"

#define ELLIPSIS "..."
#define ELLIPSIS_SIZE (sizeof(ELLIPSIS) - 1)

/* `units` ends with NULL, and each is a thousand of the last. */
static void add_scaled(struct buffer *buffer, u64 number, const char *const *units)
{
	double value = (double)number;

	if (number < 1000)
		return buffer_printf(buffer, "%llu %s", number, number ? *units : "");
	for (; value >= 999.5 && units[1]; units++)
		value /= 1000;
	buffer_printf(buffer, "%.*f %s", value < 9.995 ? 2 : value < 99.95, value, *units);
}

void add_duration(struct buffer *buffer, u64 nanoseconds)
{
	add_scaled(buffer, nanoseconds, (const char *[]){ "ns", "us", "ms", "s", NULL });
	buffer->size -= !nanoseconds;
}

void add_size(struct buffer *buffer, u64 bytes)
{
	add_scaled(buffer, bytes, (const char *[]){ "B", "kB", "MB", "GB", "TB", NULL });
	buffer->size -= !bytes;
}

void add_name(struct buffer *buffer, const char *name)
{
	/* It is not between quotes, so its own need no backslash. */
	for (const char *quote; (quote = strchr(name, '"')); name = quote + 1) {
		add_escaped(buffer, name, quote - name, ESCAPE_OCTAL, NULL);
		buffer_add_char(buffer, '"');
	}
	add_escaped(buffer, name, strlen(name), ESCAPE_OCTAL, NULL);
}

/* Moves what was added since `start` to the right of its cell. */
static void align(struct buffer *buffer, size_t start)
{
	size_t size = buffer->size - start, gap = size < CELL_WIDTH ? CELL_WIDTH - size : 1;

	buffer_repeat(buffer, ' ', gap);
	memmove(buffer->bytes + start + gap, buffer->bytes + start, size);
	memset(buffer->bytes + start, ' ', gap);
}

void cell_text(struct sheet *sheet, const char *text)
{
	buffer_printf(sheet->buffer, " %*s", CELL_WIDTH - 1, text);
}

void cell_count(struct sheet *sheet, u64 count)
{
	buffer_printf(sheet->buffer, " %*llu", CELL_WIDTH - 1, count);
}

void cell_duration(struct sheet *sheet, u64 nanoseconds)
{
	size_t start = sheet->buffer->size;

	add_duration(sheet->buffer, nanoseconds);
	align(sheet->buffer, start);
}

void cell_size(struct sheet *sheet, u64 bytes)
{
	size_t start = sheet->buffer->size;

	add_size(sheet->buffer, bytes);
	align(sheet->buffer, start);
}

void fit_line(struct sheet *sheet, size_t width)
{
	struct buffer *buffer = sheet->buffer;
	size_t end = sheet->line_start + width;

	if (buffer->size <= end)
		return buffer_repeat(buffer, ' ', end - buffer->size);
	buffer->size = end - ELLIPSIS_SIZE;
	buffer_add_text(buffer, ELLIPSIS);
}

static size_t excess_of(const struct sheet *sheet)
{
	size_t size = sheet->buffer->size - sheet->line_start, width = sheet->options->width;

	return width && size > width ? size - width : 0;
}

void end_line(struct sheet *sheet)
{
	struct buffer *buffer = sheet->buffer;

	while (buffer->size > sheet->line_start && buffer->bytes[buffer->size - 1] == ' ')
		buffer->size--;
	if (excess_of(sheet))
		fit_line(sheet, sheet->options->width);
	buffer_add_char(buffer, '\n');
	sheet->line_start = buffer->size;
}

void end_with_name(struct sheet *sheet, const char *name)
{
	struct buffer *buffer = sheet->buffer;

	buffer_add_text(buffer, "  ");

	size_t start = buffer->size;

	add_name(buffer, name);

	size_t size = buffer->size - start, excess = excess_of(sheet);

	if (excess && excess + ELLIPSIS_SIZE < size) {
		size_t kept = size - excess - ELLIPSIS_SIZE, head = kept / 3;
		char *gap = buffer->bytes + start + head;

		memset(gap, '.', ELLIPSIS_SIZE);
		memmove(gap + ELLIPSIS_SIZE, gap + ELLIPSIS_SIZE + excess, kept - head);
		buffer->size -= excess;
	}
	end_line(sheet);
}

void add_title(struct sheet *sheet, const char *title, size_t shown, size_t total)
{
	struct buffer *buffer = sheet->buffer;

	buffer_printf(buffer, sheet->options->bold ? "\n\33[1m%s\33[0m" : "\n%s", title);
	if (shown < total)
		buffer_printf(buffer, " (%zu of %zu)", shown, total);
	buffer_add_char(buffer, '\n');
	sheet->line_start = buffer->size;
}

void add_headings(struct sheet *sheet, const char *headings)
{
	for (const char *bar; (bar = strchr(headings, '|')); headings = bar + 1)
		buffer_printf(sheet->buffer, "%*.*s", CELL_WIDTH, (int)(bar - headings), headings);
	buffer_printf(sheet->buffer, "  %s", headings);
	end_line(sheet);
}
