/* Chooses sites so that each call of a function passes exactly one. */
#pragma once

#include "symbol/places/functions.h"
#include "symbol/places/site.h"

/* With `after_prologue`, unoptimised code is probed where its parameters have been stored. */
void add_entry_sites(struct sites *sites, struct binary *binary, const struct function *function,
		     bool after_prologue);
