/*
 * The descriptors that spoor was started with are the command's. While spoor holds one too, a pipe
 * does not end when the command closes it, and a lock is not released.
 */
#pragma once

#include <spawn.h>

/* When the command is forked. Without that, the rest does nothing. */
void inherited_note(void);

/* For one that spoor writes to. It always keeps stderr. */
void inherited_keep(int fd);

/* Keeps those that a script's argument names, as in /dev/fd/3. */
void inherited_keep_named(const char *text);

/* Lets go of the rest. Their numbers stay taken, so a stray write fails and harms no other file. */
void inherited_release(void);

/* For a shell command: it gets the first three, and those that it names, as in >&3 or /dev/fd/3. */
void inherited_withhold(posix_spawn_file_actions_t *actions, const char *command);
