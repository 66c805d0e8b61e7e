/* x32 shares most calls with x86-64. Those whose structs differ have numbers of their own. */
#pragma once

#include "event/event.h"

/* The slot of x86-64's call of the same name, or 0 unless the number is one of x32's own. */
u32 x32_twin_slot(u32 number);

/* Likewise its name, or NULL. */
const char *x32_own_name(u32 number);

/* "readv#64" for x86-64's slot of a call that x32 lacks at that number, else NULL. */
const char *x32_missing_name(u32 slot);

/* The slot whose description prints the call. Nothing is captured for it if that is a twin's. */
static inline u32 described_slot(const struct entry_record *entry)
{
	return is_x32_call(entry) ? x32_twin_slot(entry->number) ?: entry->slot : entry->slot;
}
