/* Finds the debug information of the running kernel and its modules. `module` may be NULL. */
#pragma once

#include "symbol/elf/binary.h"

/* `vmlinux` is the user's choice, or NULL. Modules are then looked for in its tree first. */
struct binary *kernel_image_open(const char *vmlinux, const char *module, struct error *error);

/* False only if the build ids are known, and differ. */
bool kernel_image_is_running(const struct binary *binary, const char *module);
