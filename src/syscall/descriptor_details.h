/* What -yy adds to a descriptor. */
#pragma once

#include "abi/descriptor.h"
#include "base/buffer.h"
#include "syscall/decoder.h"

/*
 * Sets the descriptor's device or details, which it writes into `text`. `label` is the name
 * of a file without a directory. `detail` may be NULL.
 */
void add_descriptor_details(const struct decoder *d, struct descriptor *descriptor,
			    const struct descriptor_info *info, const char *label,
			    const struct descriptor_detail *detail, struct buffer *text);
