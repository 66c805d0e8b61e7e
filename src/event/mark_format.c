#include "event/mark_format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "abi/integers.h"
#include "abi/mark_buffer.h"
#include "base/wide_float.h"

/* Beyond these, the part of the text that is kept stays the same. */
#define PRECISION_LIMIT 6000
#define WIDTH_LIMIT 20000

struct conversion {
	char flags[8];
	int width;     /* negative to fill on the right */
	int precision; /* negative if there is none */
	int size;      /* of an integer, in bytes; 16 for L */
	char letter;
};

static void add(struct bounded_text *out, const void *bytes, size_t size)
{
	size = MIN(size, (size_t)(out->end - out->next));
	memcpy(out->next, bytes, size);
	out->next += size;
}

static bool take(struct packed *from, void *value, size_t size)
{
	if ((size_t)(from->end - from->next) < size)
		return false;
	memcpy(value, from->next, size);
	from->next += size;
	return true;
}

static bool skip(struct packed *format, char letter)
{
	bool found = format->next < format->end && *format->next == letter;

	format->next += found;
	return found;
}

static bool parse_number(struct packed *format, struct packed *arguments, int limit, int *number)
{
	*number = 0;
	if (skip(format, '*') && !take(arguments, number, sizeof(*number)))
		return false;
	*number = MAX(MIN(*number, limit), -limit);
	for (; format->next < format->end && *format->next >= '0' && *format->next <= '9';
	     format->next++)
		*number = MIN(abs(*number) * 10 + *format->next - '0', limit);
	return true;
}

static int parse_size(struct packed *format)
{
	if (skip(format, 'h'))
		return skip(format, 'h') ? 1 : 2;
	if (skip(format, 'l'))
		return skip(format, 'l') ? 16 : 8;
	if (skip(format, 'L') || skip(format, 'q'))
		return 16;
	return skip(format, 'j') || skip(format, 'z') || skip(format, 't') ? 8 : 4;
}

static bool parse_conversion(struct packed *format, struct packed *arguments,
			     struct conversion *conversion)
{
	*conversion = (struct conversion){ .precision = -1 };
	if (format->next < format->end && (*format->next == 'd' || *format->next == 's')) {
		conversion->size = sizeof(int);
		return take(format, &conversion->letter, 1);
	}
	for (; format->next < format->end && is_one_of(*format->next, "-+ #0"); format->next++) {
		if (!strchr(conversion->flags, *format->next))
			conversion->flags[strlen(conversion->flags)] = *format->next;
	}
	if (!parse_number(format, arguments, WIDTH_LIMIT, &conversion->width) ||
	    (skip(format, '.') &&
	     !parse_number(format, arguments, PRECISION_LIMIT, &conversion->precision)))
		return false;
	conversion->size = parse_size(format);
	return take(format, &conversion->letter, 1);
}

static bool is_plain(const struct conversion *conversion)
{
	return !*conversion->flags && !conversion->width;
}

/* The C library sees only a conversion that has been checked and is spelt anew. */
#define PRINT(out, conversion, length, ...)                                               \
	do {                                                                              \
		char spelling[24];                                                        \
		size_t room = (out)->end - (out)->next;                                   \
                                                                                          \
		spell(spelling, conversion, length);                                      \
		int size = snprintf((out)->next, room + 1, spelling, (conversion)->width, \
				    (conversion)->precision, __VA_ARGS__);                \
		(out)->next += MIN((size_t)MAX(size, 0), room);                           \
	} while (0)

static void spell(char *spelling, const struct conversion *conversion, const char *length)
{
	*spelling++ = '%';
	spelling = stpcpy(stpcpy(stpcpy(spelling, conversion->flags), "*.*"), length);
	*spelling++ = conversion->letter;
	*spelling = '\0';
}

static void add_decimal(struct bounded_text *out, u64 value, bool is_signed)
{
	char digits[24], *first = digits + sizeof(digits);
	bool negative = is_signed && (s64)value < 0;

	value = negative ? -value : value;
	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	if (negative)
		*--first = '-';
	add(out, first, digits + sizeof(digits) - first);
}

static bool add_integer(struct bounded_text *out, const struct conversion *conversion,
			struct packed *arguments)
{
	bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
	int unused_bits = 64 - 8 * MIN(conversion->size, 8);
	u64 value = 0;

	if (!(conversion->size > 4 ? take(arguments, &value, sizeof(u64))
				   : take(arguments, &value, sizeof(int))))
		return false;
	value <<= unused_bits;
	value = is_signed ? (u64)((s64)value >> unused_bits) : value >> unused_bits;
	if (is_plain(conversion) && conversion->precision < 0 &&
	    (is_signed || conversion->letter == 'u'))
		add_decimal(out, value, is_signed);
	else
		PRINT(out, conversion, "ll", value);
	return true;
}

static bool add_real(struct bounded_text *out, const struct conversion *conversion,
		     struct packed *arguments)
{
	char wide[16];
	double value;

	if (conversion->size < 16) {
		if (!take(arguments, &value, sizeof(value)))
			return false;
		PRINT(out, conversion, "", value);
		return true;
	}
	if (!take(arguments, wide, sizeof(wide)))
		return false;
	PRINT(out, conversion, "L", from_x87_extended(wide));
	return true;
}

static bool add_string(struct bounded_text *out, struct conversion *conversion,
		       struct packed *arguments)
{
	const char *text = arguments->next + sizeof(u16);
	u16 length;

	if (!take(arguments, &length, sizeof(length)))
		return false;
	if (length == SPOOR_NULL_STRING) {
		text = "(null)";
		length = (size_t)conversion->precision < strlen(text) ? 0 : strlen(text);
	} else if (length <= arguments->end - arguments->next) {
		arguments->next += length;
	} else {
		return false;
	}
	conversion->precision = length;
	if (is_plain(conversion))
		add(out, text, length);
	else
		PRINT(out, conversion, "", text);
	return true;
}

static bool add_conversion(struct bounded_text *out, struct conversion *conversion,
			   struct packed *arguments)
{
	void *pointer;
	int number;

	switch (conversion->letter) {
	case 'd':
	case 'i':
	case 'o':
	case 'u':
	case 'x':
	case 'X':
		return add_integer(out, conversion, arguments);
	case 's':
		return add_string(out, conversion, arguments);
	case 'p':
		if (!take(arguments, &pointer, sizeof(pointer)))
			return false;
		PRINT(out, conversion, "", pointer);
		return true;
	case 'c':
	case 'm':
		if (!take(arguments, &number, sizeof(number)))
			return false;
		errno = number;
		PRINT(out, conversion, "", number);
		return true;
	case 'n':
		return true;
	default:
		return is_one_of(conversion->letter, "aAeEfFgG") &&
		       add_real(out, conversion, arguments);
	}
}

bool format_packed(struct bounded_text *out, struct packed format, struct packed arguments)
{
	while (format.next < format.end && out->next < out->end) {
		const char *percent = memchr(format.next, '%', format.end - format.next);
		struct conversion conversion;

		add(out, format.next, (percent ?: format.end) - format.next);
		if (!percent)
			break;
		format.next = percent + 1;
		if (skip(&format, '%'))
			add(out, "%", 1);
		else if (!parse_conversion(&format, &arguments, &conversion) ||
			 !add_conversion(out, &conversion, &arguments))
			return false;
	}
	return true;
}
