/* A file for each thread, PREFIX.TID. Only a few are open at a time. */
#pragma once

#include "abi/integers.h"
#include "output/stream.h"

struct thread_files;

struct thread_files *thread_files_new(const char *prefix, bool append);

/* Valid until the next call. After a failure, what is written to it is dropped. */
struct stream *thread_files_get(struct thread_files *files, u32 tid);

bool thread_files_flush(struct thread_files *files);
bool thread_files_close(struct thread_files *files, struct error *error);
