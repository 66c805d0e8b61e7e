/*
 * A function's frame at one instruction: its registers, and what its debug information means there.
 */
#pragma once

#include "symbol/places/site.h"
#include "symbol/types/data_type.h"
#include "symbol/values/location.h"

struct call_frame {
	struct inspection *inspection;
	uint64_t address;
	Dwarf_Die *function; /* the subprogram whose code it is, or NULL */
	uint64_t entry;	     /* that function's first instruction */
	int view;	     /* which of the source's states at this address is meant, or -1 */
	bool exact_view;     /* prefer that state to the last one, which debuggers show */
	int depth;	     /* of the locations that refer to each other */

	/* If set, the frame's registers are those that this one will restore. */
	const struct call_frame *callee;

	const struct scopes *scopes; /* or NULL */
	struct prologue *prologue;   /* see symbol/values/stack_slots.h */
};

struct call_frame call_frame_at(struct inspection *inspection, Dwarf_Die *function,
				uint64_t address);

/* From the binary's own numbering. */
enum machine_register machine_register_of(const struct inspection *inspection, uint64_t number);

const struct term *frame_register(const struct call_frame *frame, enum machine_register number,
				  unsigned int lane);

/* The canonical frame address: the stack pointer before the call. */
const struct term *frame_address(const struct call_frame *frame);

/* The frame address as a register and an offset. The register is MACHINE_UNKNOWN if it is not. */
struct frame_rule {
	enum machine_register base;
	int64_t offset;
	uint64_t end; /* of the code for which it holds; 0 if there is no rule */
};

struct frame_rule frame_rule_at(struct inspection *inspection, uint64_t address);

/* The rule once the prologue is done. */
struct frame_rule frame_rule_in_body(const struct call_frame *frame);

/* What DW_OP_fbreg counts from. */
const struct term *frame_base(const struct call_frame *frame);

/* The register that is the frame base, or MACHINE_UNKNOWN if it is something else. */
enum machine_register frame_base_register(const struct call_frame *frame);

/* In symbol/values/expression.c. `attribute` is where the operations are from, or NULL. */
struct location evaluate_location(const struct call_frame *frame, Dwarf_Attribute *attribute,
				  const Dwarf_Op *ops, size_t count);
const struct term *evaluate_number(const struct call_frame *frame, Dwarf_Attribute *attribute,
				   const Dwarf_Op *ops, size_t count);

/* In symbol/values/location_list.c: by the DW_AT_location or DW_AT_const_value of a variable. */
struct location location_of_entry(const struct call_frame *frame, Dwarf_Die *entry);

/* The size of the largest variable that is just this register at an address, or 0. */
uint64_t size_in_register(const struct call_frame *frame, uint64_t address,
			  enum machine_register number);

/* In symbol/values/entry_values.c: what the caller passed in a register, or for a removed
 * parameter. */
const struct term *register_at_entry(const struct call_frame *frame, enum machine_register number);
const struct term *parameter_at_entry(const struct call_frame *frame, Dwarf_Die *parameter);

/* In symbol/values/data_addresses.c: where the binary's data is at run time. */
const struct term *data_address(struct inspection *inspection, uint64_t address);
const struct term *thread_local_address(struct inspection *inspection, const struct term *offset);

/* Sees copy relocations, and finds what another binary defines. NULL if nothing refers to it. */
const struct term *imported_address(struct inspection *inspection, const char *symbol);
