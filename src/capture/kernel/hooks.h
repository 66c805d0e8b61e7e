/*
 * The kernel programs, loaded and attached here instead of by libbpf, which would verify them one
 * after the other, and read all of the kernel's BTF a second time. libbpf still parses the object,
 * makes the maps and relocates the code; each program is then taken from it, and it loads a
 * stand-in.
 */
#pragma once

#include "abi/integers.h"
#include "capture/kernel/types.h"

struct hooks;

/* Takes the tp_btf programs of the object that is opened and loaded next. */
struct hooks *hooks_new(const struct kernel_types *types);
void hooks_free(struct hooks *hooks);

/* These set errno if they fail. */
bool hooks_load(struct hooks *hooks);
bool hooks_attach(struct hooks *hooks);

void hooks_detach(struct hooks *hooks);

/* How often the kernel declined to run one, as it was running on that CPU already. */
u64 hooks_skipped(const struct hooks *hooks);
