#include "base/proc_ids.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/scoped.h"

#define OPEN_THREAD O_EXCL /* PIDFD_THREAD */
#define REMEMBERED_THREADS 64

static struct nested_ids parse_ids(const char *text, const char *key)
{
	struct nested_ids ids = { 0 };
	char label[16];

	snprintf(label, sizeof(label), "\n%s:", key);
	for (char *next = (char *)text_after(text, label);
	     *next == '\t' && ids.count < (int)(sizeof(ids.at) / sizeof(*ids.at));)
		ids.at[ids.count++] = (pid_t)strtol(next, &next, 10);
	return ids;
}

struct nested_ids proc_nested_ids(pid_t shown, const char *key)
{
	SCOPED_MEMORY char *status = read_file(NULL, "/proc/%d/status", shown);

	return parse_ids(status, key);
}

int proc_depth(void)
{
	/* Only this answer is kept, as a program may go on to mount the right /proc. */
	static _Atomic bool is_ours;

	if (is_ours)
		return 0;

	SCOPED_MEMORY char *status = read_file(NULL, "/proc/self/status");
	int count = parse_ids(status, "NSpid").count;

	/* A kernel without PID namespaces has no such line. */
	is_ours = status && count <= 1;
	return is_ours ? 0 : count - 1;
}

int open_pidfd(pid_t tid)
{
	int fd = (int)syscall(SYS_pidfd_open, tid, OPEN_THREAD);

	return fd < 0 && errno == EINVAL ? (int)syscall(SYS_pidfd_open, tid, 0) : fd;
}

static pid_t ask_pidfd(pid_t tid)
{
	SCOPED_FD int fd = open_pidfd(tid);
	SCOPED_MEMORY char *text =
		fd < 0 ? NULL : read_file(NULL, "/proc/thread-self/fdinfo/%d", fd);
	struct nested_ids ids = parse_ids(text, "Pid");

	return ids.at[0] > 0 ? ids.at[0] : 0;
}

static pid_t id_at_depth(pid_t shown, int depth)
{
	return proc_nested_ids(shown, "NSpid").at[depth];
}

static bool has_thread(pid_t pid, pid_t tid)
{
	return pid && (!syscall(SYS_tgkill, pid, tid, 0) || errno == EPERM);
}

/* For kernels that have no pidfds for threads. */
static pid_t search_thread(pid_t tid, int depth)
{
	size_t process_count, thread_count;
	SCOPED_MEMORY pid_t *processes = list_numbers(&process_count, "/proc");

	for (size_t i = process_count; i--;) {
		pid_t pid = id_at_depth(processes[i], depth);

		if (!has_thread(pid, tid) || ask_pidfd(pid) != processes[i])
			continue;

		SCOPED_MEMORY pid_t *threads =
			list_numbers(&thread_count, "/proc/%d/task", processes[i]);

		for (size_t j = 0; j < thread_count; j++) {
			if (id_at_depth(threads[j], depth) == tid)
				return threads[j];
		}
	}
	return 0;
}

pid_t proc_id(pid_t tid)
{
	static __thread pid_t searched[REMEMBERED_THREADS];
	int depth = proc_depth();

	if (depth <= 0 || tid <= 0)
		return depth ? 0 : tid;

	pid_t shown = ask_pidfd(tid), *earlier = &searched[tid % REMEMBERED_THREADS];

	if (shown || (kill(tid, 0) && errno == ESRCH))
		return shown;
	if (id_at_depth(*earlier, depth) != tid)
		*earlier = search_thread(tid, depth);
	return *earlier;
}

pid_t id_from_proc(pid_t shown)
{
	int depth = proc_depth();

	if (depth <= 0)
		return depth ? 0 : shown;

	/* Other namespaces lie at the same depth. */
	pid_t tid = id_at_depth(shown, depth);

	return proc_id(tid) == shown ? tid : 0;
}

pid_t *proc_list_ids(size_t *count, pid_t pid)
{
	size_t listed;
	pid_t *ids = pid ? list_numbers(&listed, "/proc/%d/task", proc_id(pid))
			 : list_numbers(&listed, "/proc");

	*count = 0;
	for (size_t i = 0; i < listed; i++) {
		ids[*count] = id_from_proc(ids[i]);
		*count += !!ids[*count];
	}
	return ids;
}
