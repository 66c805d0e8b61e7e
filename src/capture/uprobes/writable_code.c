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

struct thread_list writable_code_processes(const struct writable_code *code)
{
	struct thread_list living = { 0 };

	for (size_t i = 0; i < code->count; i++) {
		if (!has_ended(&code->processes[i]))
			APPEND(living.tids, living.count, code->processes[i].pid);
	}
	return living;
}

void restore_writable_code(struct copy_search *search, pid_t pid)
{
	FOR_EACH_IMAGE_OF (image, pid) {
		/* It is to be read as what it is, not as the file that it stands for. */
		if (image->is_moved)
			image->id.inode = 0;
		if (is_writable_code(image))
			restore_copies(search, image);
	}
}
