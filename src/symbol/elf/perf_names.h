/*
 * A binary's symbols as perf shows them, so that a script prints the same for a perf.data under
 * both: from one table only, with their versions, and with another choice among aliases.
 */
#pragma once

#include "symbol/elf/binary.h"

struct perf_names;

struct perf_names *perf_names_new(struct binary *binary);
void perf_names_free(struct perf_names *names);

/* NULL if there is none. */
const struct symbol *perf_name_at(const struct perf_names *names, uint64_t address);

/* Assembly has an entry in the debug information for each alias. Returns the last, or NULL. */
const char *perf_assembly_name(struct binary *binary, uint64_t address);
