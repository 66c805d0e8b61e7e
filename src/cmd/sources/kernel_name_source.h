#pragma once

#include "capture/source.h"
#include "event/point.h"

struct source *kernel_names_new(void);

/* Names the kernel addresses in this point's hits, if it shows any as symbols. */
void kernel_names_watch(struct source *source, u32 id, const struct point *point);
