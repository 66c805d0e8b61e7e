#pragma once

#include "syscall/decoder.h"

/* Writes a value as text would with another -X. JSON has only one style. */
void decode_in_style(struct decoder *d, struct value value, enum constant_style style);
