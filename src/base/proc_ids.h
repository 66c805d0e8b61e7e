/*
 * /proc may be that of an outer PID namespace, as after `unshare -pf`. It then calls each thread by
 * another number than system calls do.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Such a line as "NSpid: 4312 7": an id in each namespace, from that of /proc inwards. */
struct nested_ids {
	int count;
	pid_t at[33];
};

/* `shown` is a name under /proc. The key is such as "NSpid". The count is 0 if it is gone. */
struct nested_ids proc_nested_ids(pid_t shown, const char *key);

/* How far below that of /proc spoor's namespace lies; -1 if /proc does not show spoor at all. */
int proc_depth(void);

/* The name of a thread under /proc, or 0 if it has none. */
pid_t proc_id(pid_t tid);

/* The reverse; 0 for a thread outside spoor's namespace. */
pid_t id_from_proc(pid_t shown);

/* The threads of a process, or with 0 all processes, by spoor's ids. The caller frees them. */
pid_t *proc_list_ids(size_t *count, pid_t pid);

/* Also for a thread, from Linux 6.9 on. Returns -1 on failure. */
int open_pidfd(pid_t tid);
