/* The program's own marks, spans and counters. */
#pragma once

#include "abi/record.h"

/* Pieces follow. */
struct mark_record {
	struct task_record task;
};

struct mark_settings {
	u32 unused;
};
