/*
 * In a kernel that does not preempt, a held thread yields by looking up a page, and so is switched
 * out with a lock on that process's mappings. Arming needs that lock in every process that maps the
 * file, for each site, which on a busy machine would take a second. So the threads look into this
 * process, which maps no library and does nothing.
 */
#pragma once

#include <sys/types.h>

/* `registrar` is the program `note_bare_process`. It ends with the calling thread at the latest. */
pid_t bare_process_start(int registrar);

/* It takes a pid that is not positive, too. */
void bare_process_stop(pid_t pid);
