/* What -yy adds to a descriptor. */
#pragma once

#include "abi/descriptor.h"
#include "base/buffer.h"
#include "event/writer.h"

/* Sets the descriptor's device or details, as text in `storage`. `kinds` are enum detail_kind. */
void add_descriptor_details(struct descriptor *descriptor, struct buffer *storage,
			    const struct descriptor_info *info,
			    const struct descriptor_detail *detail, unsigned int kinds);
