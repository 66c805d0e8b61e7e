#include "probe/usdt/operand.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define UNKNOWN_FORM "its form is not known"

struct reading {
	const struct usdt_operand *operand;
	struct binary *binary;
	u64 site;
	struct point_plan *plan;
	struct error *error;
};

/* The length of "-4@" or "8f@", or 0. */
static size_t type_length(const char *text)
{
	size_t sign = *text == '-', digits = strspn(text + sign, "0123456789"), at = sign + digits;

	at += text[at] == 'f';
	return digits && text[at] == '@' ? at + 1 : 0;
}

/* Intel's operands hold spaces, so where types are given, only the next type ends one. */
static size_t operand_length(const char *text)
{
	size_t length = strcspn(text, " ");

	while (type_length(text) && strcspn(text, "%$") > length && text[length] &&
	       !type_length(text + length + 1))
		length += 1 + strcspn(text + length + 1, " ");
	return length;
}

static void parse_operand(struct usdt_operand *operand, const char *text, size_t length,
			  const struct arch *arch)
{
	size_t start = type_length(text), size = 0;
	long bytes = start ? strtol(text + (*text == '-'), NULL, 10) : 8;
	bool is_float = start && text[start - 2] == 'f';
	char place[USDT_TEXT_LIMIT] = "";

	*operand = (struct usdt_operand){ .type = { 8 }, .scale = 1 };
	snprintf(operand->text, sizeof(operand->text), "%.*s", (int)(length - start), text + start);
	if (length >= sizeof(place) || bytes > 16 || bytes < (is_float ? 4 : 1) ||
	    bytes & (bytes - 1))
		return;
	operand->type = (struct usdt_type){ bytes, start && *text == '-' && !is_float, is_float };
	for (size_t i = start; i < length; i++) {
		if (text[i] != ' ')
			place[size++] = text[i];
	}
	operand->form = arch->parse_usdt_operand(place, operand);
}

size_t usdt_operands_parse(struct usdt_operand operands[USDT_ARGUMENT_LIMIT], const char *text,
			   const struct arch *arch)
{
	size_t count = 0;

	while (*(text += strspn(text, " ")) && count < USDT_ARGUMENT_LIMIT) {
		size_t length = operand_length(text);

		parse_operand(&operands[count++], text, length, arch);
		text += length;
	}
	return count;
}

void usdt_type_name(struct usdt_type type, char name[8])
{
	snprintf(name, 8, "%c%u", type.is_float ? 'f' : type.is_signed ? 's' : 'u', type.size * 8);
}

static bool is_ambiguous(struct binary *binary, const struct symbol *symbol)
{
	FOR_EACH_SYMBOL_NAMED (other, binary, symbol->name) {
		if (other->address != symbol->address && !other->old_version)
			return true;
	}
	return false;
}

/* SYMBOL@MODIFIER. A program's own thread variables end where the thread pointer points. */
static bool add_offset_of(const struct reading *reading, const struct symbol *symbol,
			  struct operand *value)
{
	const char *modifier = reading->operand->modifier;
	const struct symbol *table = binary_symbol_named(reading->binary, "_GLOBAL_OFFSET_TABLE_");
	GElf_Phdr block;

	if (!strcmp(modifier, USDT_LOW_BITS))
		value->addend = (value->addend + symbol->address) & 0xfff;
	else if (!strcasecmp(modifier, "tpoff") && segment_of_type(reading->binary, PT_TLS, &block))
		value->addend += symbol->address - roundup(block.p_memsz, MAX(block.p_align, 1));
	else if (!strcasecmp(modifier, "dtpoff") &&
		 !segment_of_type(reading->binary, PT_INTERP, &block))
		value->addend += symbol->address;
	else if (!strcasecmp(modifier, "GOTOFF") && table)
		value->addend += symbol->address - table->address;
	else
		return FAIL(reading->error, UNKNOWN_FORM);
	return true;
}

static bool plan_displacement(const struct reading *reading, struct operand *value)
{
	const struct usdt_operand *operand = reading->operand;

	*value = operand_constant(operand->number);
	if (!*operand->symbol)
		return true;

	const struct symbol *symbol = binary_symbol_named(reading->binary, operand->symbol);

	if (!symbol)
		return FAIL(reading->error, "its symbol is not in the binary");
	if (is_ambiguous(reading->binary, symbol))
		return FAIL(reading->error, "several variables have its name");
	if (*operand->modifier)
		return add_offset_of(reading, symbol, value);
	*value = operand_plus(point_plan_register(reading->plan, POINT_SITE),
			      operand->number + symbol->address - reading->site);
	return true;
}

static struct operand plan_general(struct point_plan *plan, struct usdt_register reg)
{
	return point_plan_extract(plan, point_plan_register(plan, reg.number), reg.shift,
				  reg.size * 8, reg.is_signed);
}

static bool plan_address(const struct reading *reading, struct operand *address)
{
	const struct usdt_operand *operand = reading->operand;
	struct point_plan *plan = reading->plan;

	if (!plan_displacement(reading, address))
		return false;
	/* Beside %rip, the assembler turns a symbol into its distance. */
	if (operand->base.kind && operand->base.number == POINT_RIP)
		return (*operand->symbol && !*operand->modifier) ||
		       FAIL(reading->error, UNKNOWN_FORM);
	if (operand->base.kind)
		*address = point_plan_calculate(plan, ARITH_ADD, *address,
						plan_general(plan, operand->base));
	if (operand->index.kind)
		*address = point_plan_calculate(
			plan, ARITH_ADD, *address,
			point_plan_calculate(plan, ARITH_MULTIPLY,
					     plan_general(plan, operand->index),
					     operand_constant(operand->scale)));
	if (operand->wraps_at_32_bits)
		*address = point_plan_extract(plan, *address, 0, 32, false);
	if (operand->in_thread)
		*address = point_plan_calculate(plan, ARITH_ADD, *address,
						point_plan_register(plan, POINT_THREAD_POINTER));
	return true;
}

static bool plan_register(const struct reading *reading, struct operand *low, struct operand *high)
{
	const struct usdt_operand *operand = reading->operand;
	struct usdt_register reg = operand->base;
	const struct arch *arch = binary_arch(reading->binary);

	if (reg.kind == USDT_GENERAL) {
		if (operand->type.size > arch->word_size)
			return FAIL(reading->error, "only half of it is named");
		reg.size = operand->type.size;
		*low = plan_general(reading->plan, reg);
		return true;
	}
	if (reg.size == USDT_EXTENDED_SIZE && operand->type.size != 16)
		return FAIL(reading->error, "it is on x87's stack");
	*low = point_plan_vector(reading->plan, arch->vector_offset(reg.number));
	if (operand->type.size > sizeof(u64))
		*high = point_plan_vector(reading->plan, arch->vector_offset(reg.number) + 8);
	return true;
}

static bool plan_memory(const struct reading *reading, struct operand *low, struct operand *high)
{
	unsigned int size = reading->operand->type.size;
	struct operand address;

	if (!plan_address(reading, &address))
		return false;
	*low = point_plan_load(reading->plan, address, MIN(size, sizeof(u64)));
	if (size > sizeof(u64))
		*high = point_plan_load(reading->plan, operand_plus(address, sizeof(u64)),
					sizeof(u64));
	return true;
}

bool usdt_operand_plan(const struct usdt_operand *operand, struct binary *binary, u64 address,
		       struct point_plan *plan, struct operand *low, struct operand *high,
		       struct error *error)
{
	struct reading reading = { operand, binary, address, plan, error };
	struct usdt_type type = operand->type;
	bool ok;

	*high = operand_constant((s64)operand->number < 0 && type.is_signed ? -1 : 0);
	if (operand->form == USDT_CONSTANT)
		ok = plan_displacement(&reading, low);
	else if (operand->form == USDT_REGISTER)
		ok = plan_register(&reading, low, high);
	else if (operand->form == USDT_MEMORY)
		ok = plan_memory(&reading, low, high);
	else
		ok = FAIL(error, UNKNOWN_FORM);
	if (ok && type.size < sizeof(u64))
		*low = point_plan_extract(plan, *low, 0, type.size * 8, type.is_signed);
	return ok;
}
