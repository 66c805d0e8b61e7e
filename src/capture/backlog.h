/*
 * Holds records between the thread that drains the rings and the one that formats them. What does
 * not fit in memory is compressed and goes to files (capture/spill.h). When those have no room
 * either, the backlog is full: it still takes what it is given, and its writer has to hold back.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"

#define BATCH_SIZE ((size_t)256 << 10)

struct backlog;

/* It takes less if memory is short. */
struct backlog *backlog_new(size_t memory_limit);
void backlog_free(struct backlog *backlog);

/* For the writer. */

/* Empties `batch`. It never waits for the reader. */
void backlog_put(struct backlog *backlog, struct buffer *batch);

/* If it is, says why, and the remedy. It has room again once the reader takes a batch or two. */
bool backlog_is_full(struct backlog *backlog, struct error *why);

/* To be called every few milliseconds. If others fill the disk, it moves the files to memory. */
void backlog_tend(struct backlog *backlog);

/* No more will be put. */
void backlog_close(struct backlog *backlog);

/* For the reader. */

/* Replaces `batch` with the oldest one; empties it if none comes in 0.1 s. False at the end. */
bool backlog_take(struct backlog *backlog, struct buffer *batch);

/* For any thread. */

/* No more will be taken, so batches are dropped from now on. */
void backlog_abandon(struct backlog *backlog);

/* The bytes of records that it holds, and that have been taken from it. */
uint64_t backlog_size(struct backlog *backlog);
uint64_t backlog_taken(struct backlog *backlog);

/* Returns false if a file could not be read back. */
bool backlog_check(struct backlog *backlog, struct error *error);
