/* What a live run tells the user at its end. */
#pragma once

#include "cmd/run/consumer.h"

/* Once the capture has ended. `bytes_skipped` are those of the backlog that were not printed. */
void print_closing_notes(const struct consumer *consumer, u64 bytes_skipped);
