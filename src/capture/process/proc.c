#include "capture/process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/process_maps.h"
#include "base/scoped.h"

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_USER_WORKER 0x4000
#define PF_KTHREAD 0x200000

/* Counted from the first field after the state. */
enum {
	STAT_PARENT,
	STAT_FLAGS = 5,
	STAT_FIELDS
};

void thread_list_free(struct thread_list *list)
{
	free(list->tids);
}

s64 number_in_file(const char *path)
{
	SCOPED_MEMORY char *text = read_file(NULL, "%s", path);

	return text ? strtoll(text, NULL, 10) : 0;
}

bool proc_read(pid_t tid, const char *name, char *text, size_t size)
{
	pid_t shown = proc_id(tid);
	SCOPED_FD int file = open_path(O_RDONLY, "/proc/%d/task/%d/%s", shown, shown, name);
	ssize_t got = file < 0 ? -1 : read(file, text, size - 1);

	text[MAX(got, 0)] = '\0';
	return got > 0;
}

bool proc_status(pid_t tid, struct proc_status *status)
{
	char text[512];
	long fields[STAT_FIELDS];

	if (!proc_read(tid, "stat", text, sizeof(text)))
		return false;

	char *name = strchr(text, '('), *next = strrchr(text, ')');

	if (!name || !next || strlen(next) < strlen(") S "))
		return false;
	*status = (struct proc_status){ 0 };
	memcpy(status->comm, name + 1, MIN(next - name - 1, COMM_SIZE - 1));
	status->runnable = next[2] == 'R';
	status->uninterruptible = next[2] == 'D';
	status->stopped = next[2] == 'T' || next[2] == 't';
	next += strlen(") S ");
	for (int i = 0; i < STAT_FIELDS; i++)
		fields[i] = strtol(next, &next, 10);
	status->parent = id_from_proc((pid_t)fields[STAT_PARENT]);
	status->exiting = fields[STAT_FLAGS] & PF_EXITING;
	status->kernel_worker = fields[STAT_FLAGS] & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER);
	return true;
}

u64 proc_number(const char *text, const char *key, int base)
{
	char label[32];
	int size = snprintf(label, sizeof(label), "\n%s:", key);
	const char *line = strstr(text, label);

	return line ? strtoull(line + size, NULL, base) : 0;
}

pid_t proc_process_of(pid_t tid)
{
	char text[512];

	proc_read(tid, "status", text, sizeof(text));
	return id_from_proc((pid_t)proc_number(text, "Tgid", 10));
}

bool thread_is_gone(pid_t tid)
{
	return kill(tid, 0) && errno == ESRCH;
}

struct thread_list proc_processes(void)
{
	struct thread_list list;

	list.tids = proc_list_ids(&list.count, 0);
	return list;
}

struct thread_list proc_threads(pid_t pid)
{
	struct thread_list list;

	list.tids = proc_list_ids(&list.count, pid);
	return list;
}

/* Unlike process_vm_readv(), both ways fail instead of waiting. The first is the faster. */
static bool peek_fails(pid_t tid, u64 address)
{
	char path[32];

	errno = 0;
	ptrace(PTRACE_PEEKDATA, tid, address & ~7ULL, 0);
	if (errno != ESRCH)
		return errno == EIO || errno == EFAULT;
	snprintf(path, sizeof(path), "/proc/%d/mem", proc_id(tid));

	SCOPED_FD int memory = open(path, O_RDONLY | O_CLOEXEC);

	return memory >= 0 && pread(memory, path, 1, (off_t)address) < 0;
}

bool process_withholds_page(pid_t tid, u64 address)
{
	struct process_maps maps;
	struct process_map map = { 0 };

	if (!peek_fails(tid, address))
		return false;
	process_maps_open(&maps, tid);
	while (map.end <= address && process_maps_next(&maps, &map))
		continue;
	process_maps_close(&maps);
	return map.is_readable && map.start <= address && address < map.end;
}

ssize_t process_read_some(pid_t tid, void *to, size_t size, u64 address)
{
	return process_vm_readv(tid, &(struct iovec){ to, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0);
}

bool process_read(pid_t tid, void *to, size_t size, u64 address)
{
	return process_read_some(tid, to, size, address) == (ssize_t)size;
}
