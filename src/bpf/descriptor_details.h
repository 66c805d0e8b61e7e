/* What lies behind a socket or a special file, beyond its path. */
#pragma once

#include "abi/descriptor.h"
#include "bpf/kernel_files.h"
#include "bpf/threads.h"

static __always_inline bool describe_detail(struct descriptor_detail *detail, struct file *file)
{
	return false;
}
