/*
 * The files data.0, data.1, ... of perf record --threads. Each has the records of one of the
 * kernel's buffers, nearly in time order and without rounds. A zeroed struct perf_folder has none.
 */
#pragma once

#include "base/error.h"
#include "file/perf/perf_stream.h"

struct perf_part {
	struct perf_stream stream;
	u64 newest;  /* of the times read from it */
	u64 settled; /* nothing older is still to come from it */
	bool ended;
};

struct perf_folder {
	struct perf_part *parts;
	size_t count;
	struct error *early_end; /* for the streams */
	u64 size;		 /* of all parts */
};

bool perf_folder_open(struct perf_folder *folder, const char *path, struct error *error);
void perf_folder_free(struct perf_folder *folder);

/* The part that holds the others' records back, or NULL once all have ended. */
struct perf_part *perf_folder_earliest(const struct perf_folder *folder);
