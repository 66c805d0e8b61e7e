/* A thread that gives the hooks more copies as threads come to need them, and fewer later. */
#pragma once

#include "capture/bpf/hook_links.h"

struct copy_keeper {
	struct hook_links *hooks[COPIED_HOOK_LIMIT];
	size_t count;
	struct responder *responder;
	u64 shrunk;
};

/* Sets errno if it fails. */
bool copy_keeper_start(struct copy_keeper *keeper, int doorbell);
void copy_keeper_stop(struct copy_keeper *keeper);
