/* Names the distribution's package that has a binary's debug information. */
#pragma once

#include "symbol/elf/binary.h"

#define OR_SERVER ", or set DEBUGINFOD_URLS"

/* As "install libc6-dbg"; NULL unless the binary is the system's. The caller frees it. */
char *debug_package_advice(const struct binary *binary);
