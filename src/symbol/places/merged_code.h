/*
 * LLVM keeps equal code of several lines once, and gives it no line. An inlined call that is merged
 * as a whole leaves nothing else behind, so only what that code does can tell of it.
 */
#pragma once

#include "symbol/places/body.h"

/* The address of an instruction without a line in the unit that calls or stores as this one does;
 * or 0. */
uint64_t find_merged_twin(const struct body *body, const struct instruction *effect);
