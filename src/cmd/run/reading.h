/*
 * Plays a recording into a consumer, through the filters that all readers share. Each thread's
 * events lie between an EVENT_ATTACH and an EXIT, SUPERSEDED, VANISH or DETACH, also where --time
 * or --comm cuts its life.
 */
#pragma once

#include "cmd/run/consumer.h"

/* Reports its own errors, and returns spoor's exit status. */
int run_reading(struct consumer *consumer);
