/* Names such as "malloc@plt" for the stubs that calls to other objects go through. */
#pragma once

#include "symbol/elf/binary.h"

struct stub_names;

/* With `as_perf`, the nth stub has the name of the nth relocation, wherever it jumps. */
struct stub_names *stub_names_new(struct binary *binary, bool as_perf);
void stub_names_free(struct stub_names *names);

/* NULL if there is none. Valid until the next call. */
const struct symbol *stub_name_at(struct stub_names *names, uint64_t address);
