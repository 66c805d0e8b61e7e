#include "symbol/values/compilers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_MARKING_CLANG 15
#define FIRST_MARKING_RUSTC 65
#define SAMPLED_PARAMETERS 64

const char *producer_of(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	if (!entry || !dwarf_diecu(entry, &unit, NULL, NULL))
		return "";
	return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute)) ?: "";
}

long compiler_release(Dwarf_Die *entry, const char *before)
{
	const char *found = strstr(producer_of(entry), before);

	return found ? strtol(found + strlen(before), NULL, 10) : LONG_MAX;
}

bool is_from_llvm(Dwarf_Die *function)
{
	return strstr(producer_of(function), "clang");
}

struct sample {
	int stored;
	bool has_other;
};

static bool sample_parameters(void *context, Dwarf_Die *function, const char *path)
{
	struct sample *sample = context;
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	Dwarf_Die child;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_tag(function) != DW_TAG_subprogram)
		return true;
	FOR_EACH_CHILD (&child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    !dwarf_attr(&child, DW_AT_location, &attribute) ||
		    dwarf_getlocations(&attribute, 0, &base, &start, &end, &ops, &count) <= 0 ||
		    !count)
			continue;
		sample->stored += ops->atom == DW_OP_fbreg;
		sample->has_other |= ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31;
	}
	return !sample->has_other && sample->stored < SAMPLED_PARAMETERS;
}

/* rustc does not say. Its unoptimised code has no parameter in a register. */
bool is_optimised_by_llvm(Dwarf_Die *function)
{
	struct sample sample = { 0 };
	Dwarf_Die unit;

	if (entry_language(function) != LANGUAGE_RUST)
		return is_from_llvm(function) &&
		       (dwarf_hasattr(function, DW_AT_call_all_calls) ||
			dwarf_hasattr(function, DW_AT_GNU_all_call_sites));
	if (sample_parameters(&sample, function, "") && dwarf_diecu(function, &unit, NULL, NULL))
		walk_unit(&unit, sample_parameters, &sample);
	return sample.has_other || !sample.stored;
}

bool llvm_marks_rewrites(Dwarf_Die *function)
{
	return entry_language(function) == LANGUAGE_RUST
		       ? compiler_release(function, "rustc version 1.") >= FIRST_MARKING_RUSTC
		       : compiler_release(function, "clang version ") >= FIRST_MARKING_CLANG;
}
