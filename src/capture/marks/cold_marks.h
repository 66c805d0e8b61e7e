/* Reads the text of a mark from the file that was mapped there; see bpf/cold_marks.h. */
#pragma once

#include <stdbool.h>

#include "abi/mark.h"
#include "base/buffer.h"

/* `files` is the BPF map of their names. Replaces the text only if it succeeds. */
bool read_cold_mark(int files, const struct entry_record *call, struct buffer *text);
