#pragma once

#include <stdint.h>

/* The bytes that can be had without swapping, within the limits of spoor's cgroups. */
uint64_t free_memory(void);
