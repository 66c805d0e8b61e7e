/* What has compiled a function, and how. */
#pragma once

#include "symbol/values/inspection.h"

/* Of the entry's unit, or "". */
const char *producer_of(Dwarf_Die *entry);

/* The number after a text in that, or LONG_MAX. */
long compiler_release(Dwarf_Die *entry, const char *before);

/* clang or rustc. */
bool is_from_llvm(Dwarf_Die *function);
bool is_optimised_by_llvm(Dwarf_Die *function);

/* Whether DW_CC_nocall would be there if the function had lost a parameter or its result. */
bool llvm_marks_rewrites(Dwarf_Die *function);
