/* Captures at a thread's stops what the kernel programs would: its stack, and new mappings. */
#pragma once

#include "capture/process/code_files.h"
#include "capture/source.h"

/* In the tracer's process. Zeroed but for the settings, it is ready. */
struct stack_stops {
	struct stack_settings settings;
	struct code_files *files;
};

void stack_stops_watch(struct stack_stops *stops, const struct stop *stop, struct buffer *records);

/* In spoor's own process: opens the file of each RECORD_MAPPING that the tracer has sent. */
void reopen_mappings(struct code_files *files, struct buffer *batch);
