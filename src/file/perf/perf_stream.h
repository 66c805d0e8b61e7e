/* The records of a perf.data in the file's order, with the compressed ones unpacked. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "file/perf/perf_format.h"

struct byte_queue {
	struct buffer bytes;
	size_t start;
};

/* Set `fd`, `left` and `error`, and zero the rest. */
struct perf_stream {
	int fd;
	u64 left;	     /* of the data; UINT64_MAX to read to the end */
	struct error *error; /* gets the cause of an early end, unless it has one */
	u64 consumed;
	bool failed; /* it has ended early */

	struct byte_queue plain;
	struct byte_queue unpacked;
	ZSTD_DStream *unpacker;
	ZSTD_inBuffer packed;
	bool unpacker_is_full;
	u64 packed_total;
	u64 unpacked_total;
};

/* Returns false at the end. The record is valid until the next call of any of these. */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record);

/* Ends it early. */
void perf_stream_fail(struct perf_stream *stream, const char *cause);

/* Whether the next record can be had without reading. */
bool perf_stream_has_more(const struct perf_stream *stream);

/* For the bytes that follow some records, outside their size. */
struct cursor perf_stream_take(struct perf_stream *stream, u64 size);
void perf_stream_skip(struct perf_stream *stream, u64 size);

void perf_stream_free(struct perf_stream *stream);
