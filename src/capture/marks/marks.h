/* The source of marks: those of spoor/trace.h, prctl(35), $SPOOR_MARKER and trace_marker. */
#pragma once

#include "capture/images/images.h"

/* With `marker`, makes a file for $SPOOR_MARKER, and gives "SPOOR_MARKER=PATH", which it keeps. */
struct source *mark_source_new(const struct capture_options *options, struct images *images,
			       char **marker, struct error *error);
