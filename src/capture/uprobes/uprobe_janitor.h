/*
 * A process that deletes spoor's events from tracefs when spoor is done with them, or dead. It also
 * holds the last reference to each, which takes the kernel some 50 ms to drop; so spoor's own
 * references, which keep the breakpoints in, go at once.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct janitor {
	pid_t pid;
	int socket;
	char group[48]; /* of the events, unique to this run */
};

/* `definitions` is uprobe_events, open to append. These two set errno if they fail. */
bool janitor_start(struct janitor *janitor, int definitions);

/* Closes the descriptor here. */
bool janitor_hand_over(struct janitor *janitor, int fd);

void janitor_dismiss(struct janitor *janitor);

/* Leaves it to finish alone after this long. */
void janitor_await(struct janitor *janitor, int milliseconds);

/* Deletes the unused events of runs whose janitor was killed too. */
void delete_abandoned_events(int tracefs, int definitions);
