/*
 * A process that holds the last reference to perf events, which takes the kernel some 50 ms each to
 * drop, so that spoor's own references go at once. It drops them when spoor is done, or dead.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct janitor {
	pid_t pid;
	int socket;
};

/* What it does last. */
struct chore {
	void (*run)(int fd, const char *text);
	int fd;
	const char *text;
};

/* The chore may be NULL. These two set errno if they fail. */
bool janitor_start(struct janitor *janitor, const struct chore *chore);

/* Gives it a copy of the descriptor. `owner` is only a label, and may be NULL. */
bool janitor_hand_over(struct janitor *janitor, int fd, const void *owner);

/* Has it close those of one owner now. */
void janitor_drop(struct janitor *janitor, const void *owner);

void janitor_dismiss(struct janitor *janitor);

/* Waits at most this long, and only in a PID namespace, whose end would kill it. */
void janitor_await(struct janitor *janitor, int milliseconds);
