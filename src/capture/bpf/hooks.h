/*
 * The kernel programs, loaded and attached here instead of by libbpf, which would verify them one
 * after the other, and read all of the kernel's BTF a second time. libbpf still parses the object,
 * makes the maps and relocates the code; each program is then taken from it, and it loads a
 * placeholder.
 */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/bpf/programs.h"

#define FUNCTION_PROGRAM "on_function"
#define SLEEPER_PROGRAM "list_sleeper"

struct copy_state;

/* Takes the programs of the object that is opened and loaded next. */
struct hooks *hooks_new(struct kernel *kernel);

/* Once they are detached, and the object is closed. */
void hooks_free(struct hooks *hooks);

/* Prepares for copies of the hooks, once it is settled which of them are loaded. */
void hooks_configure(struct hooks *hooks);

/* These set errno if they fail. */
bool hooks_load(struct hooks *hooks, struct copy_state *states);
bool hooks_attach(struct hooks *hooks);

/* Loads FUNCTION_PROGRAM, which the kernel verifies anew for each function that it is to go on. */
int hooks_load_function(const struct hooks *hooks, enum bpf_attach_type type, u32 function,
			int module_types);

/* Loads SLEEPER_PROGRAM when it is first needed. The descriptor stays theirs. */
int hooks_sleeper_program(struct hooks *hooks);

#define HOOK_DESCRIPTOR_LIMIT 16

/* Gives those by which another process keeps a hook on sys_exit attached, and their number. */
size_t hooks_lend(struct hooks *hooks, const char *name, int fds[HOOK_DESCRIPTOR_LIMIT]);

void hooks_detach(struct hooks *hooks);

/*
 * The events of the whole machine for which the kernel declined to run a hook, as it was running on
 * that CPU already. Before they are detached, this may leave out a thousand.
 */
u64 hooks_skipped(const struct hooks *hooks);
