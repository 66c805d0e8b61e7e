#pragma once

#include "syscall/decoder.h"

/* Comments on the last value with its local date. `digits` is how many of `fraction` to show. */
void write_date_comment(struct decoder *d, s64 seconds, u64 fraction, int digits);
