/* Turns the calls that are marks into RECORD_MARKs.  */
#pragma once

#include "base/buffer.h"
#include "base/hash_map.h"

struct mark_calls {
	int cold_files;	       /* the BPF map */
	struct hash_map lines; /* by pid: those that wait for their newline */
	struct buffer text;
	struct buffer refined;
};

void mark_calls_refine(struct mark_calls *calls, struct buffer *batch);
void mark_calls_free(struct mark_calls *calls);
