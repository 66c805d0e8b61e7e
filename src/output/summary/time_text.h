/* The parts of a summary's text that say how time divided. */
#pragma once

#include "output/summary/cells.h"
#include "output/summary/tables.h"

void add_tree_text(struct sheet *sheet, const struct trace_summary *summary);

/* Whole lines, to follow a slow span's own. */
void add_span_use_text(struct sheet *sheet, const struct slow_event *span);
