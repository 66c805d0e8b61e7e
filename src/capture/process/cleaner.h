/*
 * The process "trace-janitor". It holds the last reference to perf events, which takes the kernel
 * some 50 ms each to drop, so that spoor's own references go at once. It drops them when spoor is
 * done, or dead.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct cleaner {
	pid_t pid;
	int socket;
};

/* What it does last. */
struct last_job {
	void (*run)(int fd, const char *text);
	int fd;
	const char *text;
};

/* The job may be NULL. These two set errno if they fail. */
bool cleaner_start(struct cleaner *cleaner, const struct last_job *job);

/* Gives it a copy of the descriptor. `owner` is only a label, and may be NULL. */
bool cleaner_hand_over(struct cleaner *cleaner, int fd, const void *owner);

/* Has it close those of one owner now. */
void cleaner_drop(struct cleaner *cleaner, const void *owner);

void cleaner_release(struct cleaner *cleaner);

/* Waits at most this long, and only in a PID namespace, whose end would kill it. */
void cleaner_await(struct cleaner *cleaner, int milliseconds);
