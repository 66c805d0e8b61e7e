/*
 * Keeps the file of each RECORD_MAPPING open until the stream's reader has taken it, as it may be
 * deleted before. Thread-safe.
 */
#pragma once

#include "capture/images/image.h"

struct code_files;

struct code_files *code_files_new(const struct file_identifier *identifier);
void code_files_free(struct code_files *files);

/* Appends the record, with the image's path and its file opened. It takes over `fd`, if not -1. */
void code_files_add(struct code_files *files, struct mapping_record mapping,
		    const struct image *image, int fd, struct buffer *records);

/* Once for each record that has a descriptor. */
void code_files_release(struct code_files *files, int fd);

/* While the reader lags, puts copies in memory in place of deleted files, to free their space. */
void code_files_sweep(struct code_files *files, u64 now);
