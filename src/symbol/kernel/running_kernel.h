/* What can be known of the kernel that runs here. Each part is read on first use, without root. */
#pragma once

#include "symbol/elf/binary.h"
#include "symbol/kernel/kernel_symbols.h"

struct btf;
struct running_kernel;

/* `vmlinux` is the user's choice of that file, or NULL. */
struct running_kernel *running_kernel_new(const char *vmlinux);
void running_kernel_free(struct running_kernel *kernel);

/* Empty if their addresses are hidden. */
const struct kernel_symbols *running_kernel_symbols(struct running_kernel *kernel);

/* The address of _stext, which is quicker to find; or 0. */
uint64_t running_kernel_text_start(struct running_kernel *kernel);

/* Below, `module` is a name or a path; NULL stands for the kernel itself. */

/* NULL if there are none. */
const struct btf *running_kernel_types(struct running_kernel *kernel, const char *module);

/* The vmlinux or .ko with debug information. The error says how to get it. */
struct binary *running_kernel_binary(struct running_kernel *kernel, const char *module,
				     struct error *error);

/* Whether the user has named the file. */
bool running_kernel_has_chosen_binary(const struct running_kernel *kernel, const char *module);

#define MODULE_NAME_SIZE 64

/* "/lib/snd-hda.ko" and "[snd_hda]" both become "snd_hda"; NULL becomes "". */
void module_name(char name[MODULE_NAME_SIZE], const char *module);
