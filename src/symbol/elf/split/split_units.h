/*
 * Split DWARF. The binary has a skeleton of each unit, with its addresses and lines, and the rest
 * is in a .dwo file or a .dwp package. A unit is read when it is first asked for.
 */
#pragma once

#include "symbol/elf/binary.h"
#include "symbol/elf/split/split_file.h"

/* Once the binary has its Dwarf. */
struct split_units *split_units_new(struct binary *binary);
void split_units_free(struct split_units *units);

/* These two take the root of any of a binary's own units. */

/* For a skeleton its split unit, if that can be had. */
Dwarf_Die split_unit_of(Dwarf_Die *unit);

/* The bytes of that, which is quicker; or NULL. */
const struct split_parts *split_unit_parts(Dwarf_Die *unit);

/* Why split_unit_of() returned this skeleton, with a file's name and the remedy; or NULL. */
const char *split_unit_problem(const struct binary *binary, const Dwarf_Die *root);

/* The first such problem of a unit with code that was asked for. */
const char *binary_split_problem(const struct binary *binary);

/* Follows a split unit's DW_FORM_ref_sig8. */
bool split_type_of(Dwarf_Attribute *reference, Dwarf_Die *type);

/* Steps through the type units in the files of the units that were asked for, from 0. */
bool next_split_type_unit(Dwarf *dwarf, size_t *position, Dwarf_Die *unit);
