/* Attaches the program for tracepoints to each of them. */
#pragma once

#include "capture/points/point_engine.h"

/* It takes over the descriptor of tracefs. */
struct source *tracepoints_new(struct point_engine *engine, int tracefs);

void tracepoints_add(struct source *source, const struct point *point, u64 cookie);
