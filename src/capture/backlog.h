/*
 * Holds records between the thread that drains the rings and the one that formats them. What does
 * not fit in memory goes to an unlinked file, so that slow output costs disk space, not events.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"

#define BATCH_SIZE ((size_t)256 << 10)

struct backlog;

struct backlog *backlog_new(size_t memory_limit);
void backlog_free(struct backlog *backlog);

/* Empties `batch`. Waits only if the disk fails too. */
void backlog_put(struct backlog *backlog, struct buffer *batch);

/* No more will be put. */
void backlog_close(struct backlog *backlog);

/* No more will be taken, so batches are dropped from now on. */
void backlog_abandon(struct backlog *backlog);

/* Replaces `batch` with the oldest one; empties it if none comes in 0.1 s. False at the end. */
bool backlog_take(struct backlog *backlog, struct buffer *batch);

/* Returns false if the file could not be written or read. */
bool backlog_check(struct backlog *backlog, struct error *error);
