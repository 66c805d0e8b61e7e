/*
 * Go's compiler wraps functions: for the other ABI, for a generic one's types, and for a method's
 * other receivers. Some calls pass through the wrapper, and all reach the function.
 */
#pragma once

#include "symbol/places/functions.h"

bool instance_is_go_wrapper(struct binary *binary, const struct instance *instance);

bool function_is_go_wrapper(struct binary *binary, const struct function *function);
