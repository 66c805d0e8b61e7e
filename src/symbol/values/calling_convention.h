/* Where calls pass arguments and results. Each processor's rules are in its struct arch. */
#pragma once

#include "symbol/types/data_type.h"
#include "symbol/values/location.h"

/* Hands out the places of a function's arguments in turn, as they are at its first instruction. */
struct argument_places {
	struct inspection *inspection;
	unsigned int integers;
	unsigned int vectors;
	uint64_t stack_bytes;
	bool lost; /* one argument's passing was unknown, and so is that of all after it */
};

struct argument_places argument_places_begin(struct inspection *inspection,
					     struct data_type *result);
struct location argument_places_next(struct argument_places *places, struct data_type *type);

/* Whether the stack is in use while an integer register is still free. */
bool argument_places_skip_registers(const struct argument_places *places);

/* The word with this index, from 0, if all arguments were integers. */
struct location argument_word(struct inspection *inspection, unsigned int index);

/* Just after the return. */
struct location result_location(struct inspection *inspection, struct data_type *type);

/* A C++ class that the caller copies, and passes by a hidden pointer. */
bool is_passed_by_reference(struct data_type *type);

/* The rest is for those rules. */
struct flat_type {
	struct data_type *whole;
	struct data_member *scalars; /* of an array, only the first elements */
	size_t count;
	uint64_t alignment;
	bool has_flexible_array;
	bool by_reference;
	bool is_unknown;
};

struct location argument_next_word(struct argument_places *places);
struct location argument_on_stack(struct argument_places *places, uint64_t size,
				  uint64_t alignment);
