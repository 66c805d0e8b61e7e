/*
 * The hooks report a thread's losses with its next record. A thread that only makes marks may have
 * none for long, so its count is shown early, and then taken off the report.
 */
#pragma once

#include "abi/mark.h"
#include "base/buffer.h"
#include "base/hash_map.h"

/* Appends a RECORD_LOSS_SO_FAR for each thread in the map. Returns false if some are too recent. */
bool mark_losses_look(int map, u64 watermark, struct buffer *batch);

/* Makes a RECORD_LOSS of each. `shown` has the counts so far, by thread. */
void mark_losses_refine(struct hash_map *shown, struct buffer *batch);
