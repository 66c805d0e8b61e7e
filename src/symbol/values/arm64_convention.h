/* The arm64 half of symbol/values/calling_convention.h, by Arm's procedure call standard. */
#pragma once

#include "symbol/values/calling_convention.h"

#define ARM64_ARGUMENT_REGISTERS 8

struct location arm64_next_word(struct argument_places *places);
struct location arm64_next_argument(struct argument_places *places, struct data_type *type);
struct location arm64_result(struct inspection *inspection, struct data_type *type);
