/*
 * A function's frame at one instruction: its registers, and what its debug information means there.
 */
#pragma once

#include "symbol/places/site.h"
#include "symbol/types/data_type.h"
#include "symbol/unwind/frame_tables.h"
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

/* The register that a DW_OP_regN names, or NO_REGISTER. */
static inline unsigned int register_operated(const struct inspection *inspection,
					     const Dwarf_Op *op)
{
	bool names_one = op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31;

	return names_one ? inspection->arch->register_of_dwarf(op->atom - DW_OP_reg0) : NO_REGISTER;
}

/* The rule once the prologue is done. */
struct frame_rule frame_rule_in_body(const struct call_frame *frame);

/* What DW_OP_fbreg counts from. */
bool frame_base_ops(const struct call_frame *frame, Dwarf_Attribute *attribute, Dwarf_Op **ops,
		    size_t *count);

/* The register that is the frame base, or NO_REGISTER if it is something else. */
unsigned int frame_base_register(const struct call_frame *frame);

/* In symbol/values/expression.c: by the DW_AT_location or DW_AT_const_value of a variable. */
struct location location_of_entry(const struct call_frame *frame, Dwarf_Die *entry);

/* DW_AT_location or DW_AT_frame_base, in a form that libdw takes. */
bool location_attribute(Dwarf_Die *entry, unsigned int name, Dwarf_Attribute *attribute);

struct operations {
	Dwarf_Op *ops;
	size_t count;
};

/* In symbol/values/location_list.c: what each of those two attributes says at the frame's address.
 */
struct operations location_operations(const struct call_frame *frame, Dwarf_Die *entry,
				      Dwarf_Attribute *attribute);
struct location constant_location(struct inspection *inspection, Dwarf_Die *entry,
				  Dwarf_Attribute *attribute);

/* The size of the largest variable that is just this register at an address, or 0. */
uint64_t size_in_register(const struct call_frame *frame, uint64_t address, unsigned int number);

struct call_site {
	Dwarf_Die entry;
	Dwarf_Die function; /* that makes it */
	uint64_t return_address;
};

/* The one in a register, or else the one for a parameter that the compiler has removed. */
struct wanted_argument {
	unsigned int number;
	Dwarf_Die *parameter;
};

/* In symbol/values/entry_values.c: the described calls of a function, and what each passes. */
struct call_site *calls_of(struct inspection *inspection, Dwarf_Die *function, size_t *count);
bool call_argument(struct inspection *inspection, struct call_site *call,
		   struct wanted_argument wanted, Dwarf_Attribute *value);

/* In symbol/values/data_addresses.c: where the binary's data is at run time. */
const struct term *data_address(struct inspection *inspection, uint64_t address);
const struct term *thread_local_address(struct inspection *inspection, const struct term *offset);

/* Sees copy relocations, and finds what another binary defines. NULL if nothing refers to it. */
const struct term *imported_address(struct inspection *inspection, const char *symbol);
