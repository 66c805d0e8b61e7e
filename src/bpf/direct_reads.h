/*
 * Newer kernels let a program load from any address, and a fault gives zero. That is twenty times
 * faster than the helper.
 */
#pragma once

#include "bpf/kernel_files.h"
#include "bpf/shared.h"

static void *(*const read_only_cast)(const void *pointer, u32 type) = (void *)CALL_READ_ONLY_CAST;

static __always_inline bool reads_directly(void)
{
	return VARIANT != VARIANT_LEAN && SETTING(reads_directly);
}

#define READABLE(pointer) ((typeof(pointer))read_only_cast(pointer, 0))

/* As PEEK(). */
#define FAST_PEEK(pointer, member)                                                  \
	({                                                                          \
		typeof(pointer) holder = (pointer);                                 \
		reads_directly() ? READABLE(holder)->member : PEEK(holder, member); \
	})
