/* The steps of a source that puts a RECORD_MAPPING in the stream, ahead of the code's first use. */
#pragma once

#include "capture/process/code_files.h"
#include "capture/source.h"

struct mappings {
	struct code_files *files;
	struct ring_buffer *ring; /* NULL under ptrace */
	struct buffer *batch;
	struct buffer path;
	int hint_keeper; /* the program */ /* a BPF map */
};

void mappings_configure(struct bpf_object *object);
bool mappings_start(struct mappings *mappings, struct kernel *kernel, const struct targets *targets,
		    struct buffer *batch, struct error *error);
void mappings_poll(struct mappings *mappings, struct buffer *batch);
void mappings_give_hint(struct mappings *mappings, const struct hint_key *key,
			const struct frame_hint *hint);
void mappings_free(struct mappings *mappings);
