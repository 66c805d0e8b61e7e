/* The threads that let user probes read vector registers; see bpf/vector_registers.h. */
#pragma once

#include "capture/source.h"

/* It must come before the source that attaches the probes. It is idle until it is wanted. */
struct source *vector_saver_new(void);

/* Call it before arming a site that needs vectors: from any thread, before or after the start. */
void vector_saver_want(struct source *source);
