/* Attaches the program for tracepoints to each of them. */
#pragma once

#include "capture/points/point_engine.h"

/* It takes over the descriptor of tracefs. */
struct source *tracepoints_new(struct point_engine *engine, int tracefs);

void tracepoints_add(struct source *source, const struct point *point, u32 site);

/* For one of raw_syscalls, with the table that abi/point_steps.h describes. */
void tracepoints_add_for_calls(struct source *source, const struct point *point, u32 table);
