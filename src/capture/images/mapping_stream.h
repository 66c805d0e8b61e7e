/* Puts a RECORD_MAPPING into the stream for all code that targets map, ahead of its first use. */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/images/code_files.h"
#include "capture/ptrace/steps.h"

struct mapping_stream {
	struct code_files *files;
	void (*receive)(struct mapping_stream *stream); /* into `batch` */
	struct ring_buffer *ring;			/* from the hooks */
	int sockets[2];					/* from the tracer; 0 until they are open */
	struct buffer *batch;
	struct buffer path;
};

void mapping_stream_configure(struct kernel *kernel);

/* One of these opens it. They set errno if they fail. */
bool mapping_stream_open_ring(struct mapping_stream *stream, const struct kernel *kernel);
bool mapping_stream_open_sockets(struct mapping_stream *stream, struct tracer_descriptors *kept);
void mapping_stream_close(struct mapping_stream *stream);

/* Appends records, with a time of 0, for the code that a process has in a range of addresses. */
void mapping_stream_scan(struct mapping_stream *stream, pid_t pid, u64 start, u64 end,
			 struct buffer *records);

/* Likewise for all of it, after one that says so. */
void mapping_stream_add_process(struct mapping_stream *stream, pid_t pid, struct buffer *records);

/* These are steps of a source. */
void mapping_stream_poll(struct mapping_stream *stream, u64 now, struct buffer *batch);
void mapping_stream_watch(struct mapping_stream *stream, const struct stop *stop,
			  struct buffer *records);
bool mapping_stream_wants_call(struct source *source, u32 abi, u32 number);
