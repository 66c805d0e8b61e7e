/* The page's data is deflated and in base 64, so nothing in it can be taken for markup. */
#pragma once

#include "output/stream.h"

/* Adds the bytes as an element of this class, and empties the buffer. */
void add_page_part(struct stream *stream, const char *class, struct buffer *bytes);
