/* The seccomp filter that stops a program only at the calls that are wanted. */
#pragma once

#include "capture/capture.h"

/* In the filter's verdict, to tell it from that of the program's own. */
#define FILTER_TAG 0x5900

bool call_is_wanted(const struct capture_options *options, u32 abi, u32 slot);

/* Gives it the filter, unless it allows none, all calls are wanted or seccomp is missing. */
bool filter_calls(const struct capture_options *options, struct command *command);
