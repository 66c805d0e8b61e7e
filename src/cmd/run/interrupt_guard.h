/* While interrupts are blocked and no capture watches for them, this lets them end spoor. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#include "abi/integers.h"
#include "base/time_units.h"

#define ECHO_TIME (300 * NS_PER_MS) /* of a signal that is sent to a process and to its group */

struct interrupt_guard {
	sigset_t interrupts;
	u64 deaf_until;
	int patience_ms;
	pthread_t thread;
	int stop;
	bool is_running;
};

/*
 * Those that come within `deaf_time` are dropped, as echoes of one that has been answered. A later
 * one stays pending if the guard is stopped within `patience` of it.
 */
void interrupt_guard_start(struct interrupt_guard *guard, const sigset_t *interrupts, u64 deaf_time,
			   u64 patience);
void interrupt_guard_stop(struct interrupt_guard *guard);
