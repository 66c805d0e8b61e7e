/* The program's own marks, spans and counters. */
#pragma once

#include "abi/record.h"

#define MARK_TEXT_LIMIT 4096

enum mark_kind {
	MARK_MESSAGE,
	MARK_BEGIN,
	MARK_END,
	MARK_COUNTER,
	MARK_KIND_COUNT
};

/* Pieces follow. */
struct mark_record {
	struct task_record task;
};

struct mark_settings {
	u32 unused;
};
