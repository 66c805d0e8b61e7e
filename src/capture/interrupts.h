/* Follows the signals that ask a capture to end. A zeroed struct has seen none. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "abi/integers.h"

struct interrupts {
	int signal; /* the latest, or 0 */
	u64 first_time;
	bool passed_on;
	bool insisted;	      /* another has followed the first */
	u64 passed_over_time; /* of the latest Ctrl-C that was left to the command */
};

/* Those that are the command's alone. A terminal's hang-up never is, as it may reach only spoor. */
enum interrupts_left {
	LEAVES_NONE,
	LEAVES_KEYS, /* such as Ctrl-C, and what the command itself sends */
	LEAVES_ALL,
};

/* Takes one from a signalfd, and returns whether it counts. */
bool interrupts_read(struct interrupts *interrupts, int signalfd, enum interrupts_left left,
		     pid_t command, u64 now);

/* Whether the signal has had time to reach the rest of a process group. */
bool interrupts_have_spread(const struct interrupts *interrupts, u64 now);

/*
 * The command gets the signal once: from spoor only if the sender did not reach it too. In
 * `received`, bit n - 1 says that it has had signal n.
 */
void interrupts_pass_on(struct interrupts *interrupts, pid_t command, u64 received, u64 now);

/* Whether an interrupted command has had its time to end by itself. */
bool interrupts_are_due(const struct interrupts *interrupts, u64 now);

/* When the user asked for the end, also by a Ctrl-C that has just ended the command; or 0. */
u64 interrupts_asked_time(const struct interrupts *interrupts, u64 now);
