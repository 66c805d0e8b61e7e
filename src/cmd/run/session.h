/* A live run: starts the targets and the capture, feeds a consumer, and ends as the command did. */
#pragma once

#include "cmd/run/consumer.h"

/* Reports its own errors, and returns spoor's exit status or dies of the command's signal. */
int run_session(struct consumer *consumer);
