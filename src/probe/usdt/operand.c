#include "probe/usdt/operand.h"

#include <string.h>
#include <sys/param.h>

#include "symbol/code/machine_code.h"

struct reading {
	const struct usdt_operand *operand;
	struct binary *binary;
	u64 site;
	struct point_plan *plan;
};

static bool is_ambiguous(struct binary *binary, const struct symbol *symbol)
{
	size_t count;
	const struct symbol *all = binary_symbols(binary, &count);

	for (size_t i = 0; i < count; i++) {
		if (all[i].address != symbol->address && !all[i].old_version &&
		    !strcmp(all[i].name, symbol->name))
			return true;
	}
	return false;
}

/* SYMBOL@MODIFIER. A program's own thread variables end where the thread pointer points. */
static const char *add_offset_of(const struct reading *reading, const struct symbol *symbol,
				 struct operand *value)
{
	const char *modifier = reading->operand->modifier;
	const struct symbol *table = binary_symbol_named(reading->binary, "_GLOBAL_OFFSET_TABLE_");
	GElf_Phdr block;

	if (reading->operand->is_arm64)
		value->addend = (value->addend + symbol->address) & 0xfff; /* :lo12: */
	else if (!strcasecmp(modifier, "tpoff") && segment_of_type(reading->binary, PT_TLS, &block))
		value->addend += symbol->address - roundup(block.p_memsz, MAX(block.p_align, 1));
	else if (!strcasecmp(modifier, "dtpoff") &&
		 !segment_of_type(reading->binary, PT_INTERP, &block))
		value->addend += symbol->address;
	else if (!strcasecmp(modifier, "GOTOFF") && table)
		value->addend += symbol->address - table->address;
	else
		return "its form is not known";
	return NULL;
}

static const char *plan_displacement(const struct reading *reading, struct operand *value)
{
	const struct usdt_operand *operand = reading->operand;

	*value = operand_constant(operand->number);
	if (!*operand->symbol)
		return NULL;

	const struct symbol *symbol = binary_symbol_named(reading->binary, operand->symbol);

	if (!symbol)
		return "its symbol is not in the binary";
	if (is_ambiguous(reading->binary, symbol))
		return "several variables have its name";
	if (*operand->modifier)
		return add_offset_of(reading, symbol, value);
	*value = operand_plus(point_plan_register(reading->plan, POINT_SITE),
			      operand->number + symbol->address - reading->site);
	return NULL;
}

static struct operand plan_general(struct point_plan *plan, struct usdt_register reg)
{
	return point_plan_extract(plan, point_plan_register(plan, reg.number), reg.shift,
				  reg.size * 8, reg.is_signed);
}

static const char *plan_address(const struct reading *reading, struct operand *address)
{
	const struct usdt_operand *operand = reading->operand;
	struct point_plan *plan = reading->plan;
	const char *fault = plan_displacement(reading, address);

	if (fault)
		return fault;
	/* Beside %rip, the assembler turns a symbol into its distance. */
	if (operand->base.kind && operand->base.number == POINT_RIP)
		return *operand->symbol && !*operand->modifier ? NULL : "its form is not known";
	if (operand->base.kind)
		*address = point_plan_calculate(plan, POINT_ADD, *address,
						plan_general(plan, operand->base));
	if (operand->index.kind)
		*address = point_plan_calculate(
			plan, POINT_ADD, *address,
			point_plan_calculate(plan, POINT_MULTIPLY,
					     plan_general(plan, operand->index),
					     operand_constant(operand->scale)));
	if (!operand->is_arm64 && (operand->base.size == 4 || operand->index.size == 4))
		*address = point_plan_extract(plan, *address, 0, 32, false);
	if (operand->in_thread)
		*address = point_plan_calculate(plan, POINT_ADD, *address,
						point_plan_register(plan, POINT_THREAD_POINTER));
	return NULL;
}

static const char *plan_register(const struct reading *reading, struct operand *low,
				 struct operand *high)
{
	const struct usdt_operand *operand = reading->operand;
	struct usdt_register reg = operand->base;
	u8 word = binary_header(reading->binary)->e_machine == EM_386 ? 4 : 8;

	if (reg.kind == USDT_GENERAL) {
		if (operand->type.size > word)
			return "only half of it is named";
		reg.size = operand->type.size;
		*low = plan_general(reading->plan, reg);
		return NULL;
	}
	if (!operand->is_arm64 && reg.number >= 16 && operand->type.size != 16)
		return "it is on x87's stack";
	*low = point_plan_vector(reading->plan, reg.number, 0);
	if (operand->type.size > sizeof(u64))
		*high = point_plan_vector(reading->plan, reg.number, 1);
	return NULL;
}

static const char *plan_memory(const struct reading *reading, struct operand *low,
			       struct operand *high)
{
	unsigned int size = reading->operand->type.size;
	struct operand address;
	const char *fault = plan_address(reading, &address);

	if (fault)
		return fault;
	*low = point_plan_load(reading->plan, address, MIN(size, sizeof(u64)));
	if (size > sizeof(u64))
		*high = point_plan_load(reading->plan, operand_plus(address, sizeof(u64)),
					sizeof(u64));
	return NULL;
}

const char *usdt_operand_plan(const struct usdt_operand *operand, struct binary *binary,
			      u64 address, struct point_plan *plan, struct operand *low,
			      struct operand *high)
{
	struct reading reading = { operand, binary, address, plan };
	struct usdt_type type = operand->type;
	const char *fault = "its form is not known";

	*high = operand_constant((s64)operand->number < 0 && type.is_signed ? -1 : 0);
	if (operand->form == USDT_CONSTANT)
		fault = plan_displacement(&reading, low);
	else if (operand->form == USDT_REGISTER)
		fault = plan_register(&reading, low, high);
	else if (operand->form == USDT_MEMORY)
		fault = plan_memory(&reading, low, high);
	if (!fault && type.size < sizeof(u64))
		*low = point_plan_extract(plan, *low, 0, type.size * 8, type.is_signed);
	return fault;
}
