/* The sizes of records, for readers of those that come from outside. */
#pragma once

#include <stddef.h>

#include "abi/record.h"

/* That of the part before any pieces; 0 for an unknown kind. */
size_t record_fixed_size(unsigned int kind);

/* Whether a timeline can take the record, of which `room` bytes can be read. */
bool record_is_sound(const struct record *record, size_t room);
