#include "capture/uprobes/writable_code.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

struct watched_process {
	pid_t pid;
	int pidfd;
};

static bool has_ended(const struct watched_process *process)
{
	return poll(&(struct pollfd){ process->pidfd, POLLIN }, 1, 0);
}

void writable_code_watch(struct writable_code *code, pid_t pid)
{
	for (size_t i = code->count; i--;) {
		if (code->processes[i].pid == pid && !has_ended(&code->processes[i]))
			return;
	}
	for (size_t i = code->count; i--;) {
		if (!has_ended(&code->processes[i]))
			continue;
		close(code->processes[i].pidfd);
		code->processes[i] = code->processes[--code->count];
	}

	struct watched_process process = { pid, (int)syscall(SYS_pidfd_open, pid, 0) };

	if (process.pidfd >= 0)
		APPEND(code->processes, code->count, process);
}

pid_t *writable_code_processes(const struct writable_code *code, size_t *count)
{
	pid_t *pids = NULL;

	*count = 0;
	for (size_t i = 0; i < code->count; i++) {
		if (!has_ended(&code->processes[i]))
			APPEND(pids, *count, code->processes[i].pid);
	}
	return pids;
}

void restore_writable_code(struct copy_search *search, pid_t pid)
{
	struct process_images process = process_images_of(pid);

	for (struct image *image = process.items; image < process.items + process.count; image++) {
		/* It is to be read as what it is, not as the file that it stands for. */
		if (image->is_moved)
			image->id.inode = 0;
		if (is_writable_code(image))
			restore_copies(search, image);
	}
	process_images_free(&process);
}
