/* Puts a RECORD_MAPPING into the stream for all code that targets map, ahead of its first use. */
#pragma once

#include "capture/images/code_files.h"
#include "capture/source.h"

enum {
	SPOOR_END,
	TRACER_END
};

struct mapping_stream {
	struct code_files *files;
	struct ring_buffer *ring; /* with BPF */
	int sockets[2];		  /* under ptrace */
	struct buffer *batch;
	struct buffer path;
};

void mapping_stream_configure(struct bpf_object *object);

/* Sets errno if it fails. */
bool mapping_stream_open(struct mapping_stream *stream, const struct kernel *kernel,
			 const struct file_identifier *identifier);
void mapping_stream_close(struct mapping_stream *stream);

/* Appends records, with a time of 0, for the code that a process has in a range of addresses. */
void mapping_stream_scan(struct mapping_stream *stream, pid_t pid, u64 start, u64 end,
			 struct buffer *records);

/* Likewise for all of it, after one that says so. */
void mapping_stream_add_process(struct mapping_stream *stream, pid_t pid, struct buffer *records);

/* These are the steps of a source. */
void mapping_stream_poll(struct mapping_stream *stream, u64 now, struct buffer *batch);
void mapping_stream_watch(struct mapping_stream *stream, const struct stop *stop,
			  struct buffer *records);
bool mapping_stream_wants_call(u32 abi, u32 number);
