/* The part of the run's plan that asks for backtraces. */
#pragma once

#include "abi/integers.h"
#include "base/size_units.h"

struct stack_options {
	bool wanted;
	bool hidden; /* a recording's are not to be shown */
	bool frame_pointers;
	bool inlined;
	bool lines;
	u32 copy_limit;	 /* or 0 */
	u32 frame_limit; /* or 0 */
};
