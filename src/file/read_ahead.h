/* Reads and sorts a recording in a thread of its own, while the caller uses the earlier records. */
#pragma once

#include "file/input.h"

/*
 * Returns an input that stands for the given one and closes it. That must not be a pipe, where the
 * thread could wait for good, and must have been told any skip_to().
 */
struct input *read_ahead(struct input *input);
