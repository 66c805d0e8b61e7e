/* What the kernel programs capture of a stack. */
#pragma once

#include "abi/record.h"

struct stack_settings {
	u32 wanted;
};
