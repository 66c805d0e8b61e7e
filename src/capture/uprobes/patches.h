/* Writes the original bytes over breakpoints in another process, whatever its pages allow. */
#pragma once

#include <sys/types.h>

#include "abi/image.h"

enum restoration {
	RESTORED_NOTHING,
	RESTORED_SOME,
	RESTORE_FAILED, /* errno says why */
};

/* Zeroed, it is empty. */
struct patches {
	struct patch *items;
	size_t count;
};

void patches_add(struct patches *patches, u64 address, const u8 bytes[BREAKPOINT_SIZE]);

/* It frees them. What has been unmapped meanwhile is no failure. */
enum restoration patches_apply(struct patches *patches, pid_t tid);
