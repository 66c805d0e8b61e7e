/* Reads a USDT argument: x0, d1, 42, [sp,16], [x1,w2,sxtw2], [x0,#:lo12:counter+8]. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arm64/arm64.h"
#include "base/parse.h"

#define PART_LIMIT 3
#define SHIFT_LIMIT 4

static bool parse_register(const char *name, struct usdt_register *reg)
{
	uint64_t number;

	if (!strcmp(name, "sp"))
		*reg = (struct usdt_register){ USDT_GENERAL, POINT_RSP, 8 };
	else if (!*name || !parse_unsigned(name + 1, 31, &number))
		return false;
	else if (strchr("xw", *name) && number < 31)
		*reg = (struct usdt_register){ USDT_GENERAL, POINT_X0 + number,
					       *name == 'x' ? 8 : 4 };
	else if (strchr("vqdshb", *name))
		*reg = (struct usdt_register){ USDT_VECTOR, number, 16 };
	else
		return false;
	return true;
}

static bool parse_number(const char *text, u64 *number)
{
	char *end;

	text += *text == '#';
	if (!isdigit((unsigned char)text[*text == '-' || *text == '+']))
		return false;
	*number = strtoull(text, &end, 0);
	return !*end;
}

static bool parse_displacement(const char *text, struct usdt_operand *operand)
{
	static const char prefix[] = ":lo12:";

	text += *text == '#';
	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return parse_number(text, &operand->number);
	text += strlen(prefix);

	int length = (int)strcspn(text, "+-");

	snprintf(operand->symbol, sizeof(operand->symbol), "%.*s", length, text);
	snprintf(operand->modifier, sizeof(operand->modifier), USDT_LOW_BITS);
	return length && (!text[length] || parse_number(text + length, &operand->number));
}

static bool parse_extension(const char *text, struct usdt_operand *operand)
{
	static const char *const names[] = { "lsl", "uxtw", "sxtw", "sxtx" };
	u64 shift = 0;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		size_t length = strlen(names[i]);

		if (strncmp(text, names[i], length) != 0)
			continue;
		if ((text[length] && !parse_number(text + length, &shift)) || shift > SHIFT_LIMIT)
			return false;
		operand->index.is_signed = *text == 's';
		operand->scale = 1U << shift;
		return true;
	}
	return false;
}

/* What is between the brackets. */
static bool parse_address(char *text, struct usdt_operand *operand)
{
	char *parts[PART_LIMIT] = { 0 };

	for (size_t i = 0; i < PART_LIMIT; i++)
		parts[i] = strsep(&text, ",");
	if (text || !parse_register(parts[0], &operand->base) || operand->base.size != 8)
		return false;
	if (!parts[1])
		return true;
	if (!parse_register(parts[1], &operand->index))
		return !parts[2] && parse_displacement(parts[1], operand);
	return operand->index.kind == USDT_GENERAL &&
	       (!parts[2] || parse_extension(parts[2], operand));
}

enum usdt_form arm64_parse_usdt_operand(const char *text, struct usdt_operand *operand)
{
	char inside[USDT_TEXT_LIMIT];
	int length = (int)strlen(text);

	if (parse_register(text, &operand->base))
		return USDT_REGISTER;
	if (!strcmp(text, "xzr") || !strcmp(text, "wzr") || parse_number(text, &operand->number))
		return USDT_CONSTANT;
	if (*text != '[' || text[length - 1] != ']')
		return USDT_UNKNOWN;
	snprintf(inside, sizeof(inside), "%.*s", length - 2, text + 1);
	return parse_address(inside, operand) ? USDT_MEMORY : USDT_UNKNOWN;
}
