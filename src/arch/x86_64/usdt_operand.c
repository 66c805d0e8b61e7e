/* Reads a USDT argument in AT&T's syntax, and Intel's, which -masm=intel gives. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86_64/x86.h"
#include "base/memory.h"

static const struct {
	const char *word, *low, *high;
} named_registers[] = {
	[POINT_RAX] = { "ax", "al", "ah" }, [POINT_RDX] = { "dx", "dl", "dh" },
	[POINT_RCX] = { "cx", "cl", "ch" }, [POINT_RBX] = { "bx", "bl", "bh" },
	[POINT_RSI] = { "si", "sil", "" },  [POINT_RDI] = { "di", "dil", "" },
	[POINT_RBP] = { "bp", "bpl", "" },  [POINT_RSP] = { "sp", "spl", "" },
};

static bool take(const char **at, const char *word)
{
	bool found = !strncasecmp(*at, word, strlen(word));

	*at += found ? strlen(word) : 0;
	return found;
}

static struct usdt_register numbered_register(const char *name)
{
	bool is_vector = take(&name, "xmm");
	char *suffix;

	if ((!is_vector && !take(&name, "r")) || !isdigit((unsigned char)*name))
		return (struct usdt_register){ 0 };

	unsigned long number = strtoul(name, &suffix, 10);
	u8 size = !*suffix ? 8 : *suffix == 'd' ? 4 : *suffix == 'w' ? 2 : *suffix == 'b';

	if (is_vector && number < 16 && !*suffix)
		return (struct usdt_register){ USDT_VECTOR, number, 16 };
	if (!is_vector && number >= 8 && number < 16 && size && strlen(suffix) <= 1)
		return (struct usdt_register){ USDT_GENERAL, number, size };
	return (struct usdt_register){ 0 };
}

static struct usdt_register register_named(const char *name)
{
	if (!strcmp(name, "rip"))
		return (struct usdt_register){ USDT_GENERAL, POINT_RIP, 8 };
	if (!strcmp(name, "st"))
		return (struct usdt_register){ USDT_VECTOR, X86_FIRST_X87, USDT_EXTENDED_SIZE };
	for (u8 i = 0; *name && i < ARRAY_SIZE(named_registers); i++) {
		if ((*name == 'r' || *name == 'e') && !strcmp(name + 1, named_registers[i].word))
			return (struct usdt_register){ USDT_GENERAL, i, *name == 'r' ? 8 : 4 };
		if (!strcmp(name, named_registers[i].word))
			return (struct usdt_register){ USDT_GENERAL, i, 2 };
		if (!strcmp(name, named_registers[i].low))
			return (struct usdt_register){ USDT_GENERAL, i, 1 };
		if (!strcmp(name, named_registers[i].high))
			return (struct usdt_register){ USDT_GENERAL, i, 1, 8 };
	}
	return numbered_register(name);
}

static bool take_name(const char **at, char *name, size_t capacity)
{
	size_t size = 0;

	while (isalnum((unsigned char)(*at)[size]) || (unsigned char)(*at)[size] >= 0x80 ||
	       ((*at)[size] && strchr("_.$", (*at)[size])))
		size++;
	if (!size || size >= capacity)
		return false;
	snprintf(name, capacity, "%.*s", (int)size, *at);
	*at += size;
	return true;
}

static bool take_register(const char **at, struct usdt_register *reg)
{
	const char *next = *at + (**at == '%');
	char name[8];

	if (!take_name(&next, name, sizeof(name)) || !register_named(name).kind)
		return false;
	*reg = register_named(name);
	if (reg->kind == USDT_VECTOR && reg->number == X86_FIRST_X87 && next[0] == '(' &&
	    next[1] >= '0' && next[1] < '8' && next[2] == ')') {
		reg->number += next[1] - '0';
		next += strlen("(0)");
	}
	*at = next;
	return true;
}

static bool take_number(const char **at, u64 *number)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, &end, 0);
	*at = end;
	return true;
}

static bool take_scale(const char **at, struct usdt_operand *operand)
{
	u64 scale = 0;

	take_number(at, &scale);
	operand->scale = scale;
	return scale == 1 || scale == 2 || scale == 4 || scale == 8;
}

/* rdi, rsi*8 or 8*rsi between Intel's brackets. */
static bool take_intel_register(const char **at, struct usdt_operand *operand)
{
	struct usdt_register reg;

	if (isdigit((unsigned char)**at) && (*at)[1] == '*')
		return take_scale(at, operand) && take(at, "*") &&
		       take_register(at, &operand->index);
	if (!take_register(at, &reg))
		return false;
	if (take(at, "*") ? take_scale(at, operand) : operand->base.kind)
		operand->index = reg;
	else
		operand->base = reg;
	return true;
}

static bool take_symbol(const char **at, struct usdt_operand *operand)
{
	return !*operand->symbol && take_name(at, operand->symbol, sizeof(operand->symbol)) &&
	       (!take(at, "@") || take_name(at, operand->modifier, sizeof(operand->modifier)));
}

/* Numbers and at most one symbol, added up. It may be empty. */
static bool take_sum(const char **at, struct usdt_operand *operand, bool with_registers)
{
	for (bool first = true; **at && !strchr("([]", **at); first = false) {
		bool negative = take(at, "-");
		u64 number;

		if (!negative && !take(at, "+") && !first)
			return false;
		if (with_registers && !negative && take_intel_register(at, operand))
			continue;
		if (take_number(at, &number))
			operand->number += negative ? -number : number;
		else if (negative || !take_symbol(at, operand))
			return false;
	}
	return true;
}

/* (BASE,INDEX,SCALE), after its first parenthesis. */
static bool take_registers(const char **at, struct usdt_operand *operand)
{
	if (**at != ',' && !take_register(at, &operand->base))
		return false;
	if (take(at, ",") &&
	    (!take_register(at, &operand->index) || (take(at, ",") && !take_scale(at, operand))))
		return false;
	return take(at, ")");
}

enum usdt_form x86_parse_usdt_operand(const char *at, struct usdt_operand *operand)
{
	const char *after_size = strcasestr(at, "WORDPTR") ?: strcasestr(at, "BYTEPTR");
	const char *start = at;

	if (take_register(&at, &operand->base) && !*at)
		return operand->base.number == POINT_RIP && operand->base.kind == USDT_GENERAL
			       ? USDT_UNKNOWN
			       : USDT_REGISTER;
	operand->base = (struct usdt_register){ 0 };
	at = after_size ? after_size + strlen("WORDPTR") : start;
	if (take(&at, "$") || take(&at, "OFFSETFLAT:"))
		return *at && take_sum(&at, operand, false) && !*at ? USDT_CONSTANT : USDT_UNKNOWN;
	operand->in_thread = take(&at, "%fs:") || take(&at, "fs:");
	if (!*at || !take_sum(&at, operand, false))
		return USDT_UNKNOWN;
	if (!*at && !*operand->symbol && !operand->in_thread && !after_size)
		return USDT_CONSTANT;
	if (take(&at, "[") ? !take_sum(&at, operand, true) || !take(&at, "]")
			   : take(&at, "(") && !take_registers(&at, operand))
		return USDT_UNKNOWN;
	if (*at || operand->base.kind == USDT_VECTOR || operand->index.kind == USDT_VECTOR)
		return USDT_UNKNOWN;
	operand->wraps_at_32_bits = operand->base.size == 4 || operand->index.size == 4;
	return USDT_MEMORY;
}
