#include "capture/process/task_ids.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"
#include "capture/process/proc.h"

/* From Linux 6.11 on. */
#define GET_PID_NAMESPACE _IO(0xff, 5)
#define GET_THREAD_FROM_NAMESPACE _IOR(NSIO, 6, int)
#define GET_PROCESS_FROM_NAMESPACE _IOR(NSIO, 7, int)

static int open_pid_namespace(pid_t tid)
{
	int namespace = open_path(O_RDONLY, "/proc/%d/ns/pid", proc_id(tid));
	SCOPED_FD int thread = namespace < 0 ? open_pidfd(tid) : -1;

	return thread < 0 ? namespace : ioctl(thread, GET_PID_NAMESPACE, 0);
}

static ino_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_ino;
}

/* Whether the namespace is `height` above that of a thread under /proc. */
static bool lies_above(ino_t namespace, pid_t shown, int height)
{
	SCOPED_FD int own = open_path(O_RDONLY, "/proc/%d/ns/pid", shown);

	while (own >= 0 && height--) {
		int parent = ioctl(own, NS_GET_PARENT);

		close(own);
		own = parent;
	}
	return inode_of(own) == namespace;
}

struct search {
	struct task_id id;
	ino_t namespace;
	int depth; /* of that namespace, below that of /proc */
};

static pid_t search_among(const struct search *search, const pid_t *shown, size_t count)
{
	static const char *const keys[] = { [ID_THREAD] = "NSpid", "NStgid", "NSpgid", "NSsid" };

	/* The newest are the likeliest. */
	while (count--) {
		struct nested_ids ids = proc_nested_ids(shown[count], keys[search->id.role]);

		if (ids.at[search->depth] == search->id.number &&
		    lies_above(search->namespace, shown[count], ids.count - 1 - search->depth))
			return ids.at[proc_depth()];
	}
	return 0;
}

/* A group or a session outlives its leader, and then only its members tell of it. */
static pid_t search_proc(pid_t user, int namespace, struct task_id id)
{
	struct search search = { id, inode_of(namespace),
				 proc_nested_ids(proc_id(user), "NSpid").count - 1 };
	size_t count, thread_count;

	if (search.depth < 0)
		return -1;

	SCOPED_MEMORY pid_t *processes = list_numbers(&count, "/proc");
	pid_t found = search_among(&search, processes, count);

	while (!found && id.role == ID_THREAD && count--) {
		if (proc_nested_ids(processes[count], "NSpid").count <= search.depth)
			continue;

		SCOPED_MEMORY pid_t *threads =
			list_numbers(&thread_count, "/proc/%d/task", processes[count]);

		found = search_among(&search, threads, thread_count);
	}
	return found;
}

static pid_t translate(pid_t user, int namespace, struct task_id id)
{
	pid_t thread = ioctl(namespace, GET_THREAD_FROM_NAMESPACE, id.number);

	if (thread < 0)
		return errno == ESRCH && id.role <= ID_PROCESS ? 0
							       : search_proc(user, namespace, id);
	switch (id.role) {
	case ID_THREAD:
		return thread;
	case ID_PROCESS:
		return ioctl(namespace, GET_PROCESS_FROM_NAMESPACE, id.number) == thread ? thread
											 : 0;
	default:
		return (id.role == ID_GROUP ? getpgid(thread) : getsid(thread)) == thread
			       ? thread
			       : search_proc(user, namespace, id);
	}
}

pid_t outer_id_of(pid_t user, struct task_id id)
{
	id = plain_id(id);
	if (id.role == ID_CALLER)
		return user;
	if (id.number <= 0)
		return 0;

	SCOPED_FD int theirs = open_pid_namespace(user);
	SCOPED_FD int ours = open_pid_namespace(getpid());

	if (theirs < 0 || ours < 0)
		return -1;
	return inode_of(theirs) == inode_of(ours) ? id.number : translate(user, theirs, id);
}

static bool read_names(pid_t user, struct task_id id, struct task_names_piece *piece)
{
	pid_t outer = outer_id_of(user, id);
	struct proc_status status;

	*piece = (struct task_names_piece){
		{ task_key(id), sizeof(piece->names), .kind = PIECE_TASK_NAMES }, { outer }
	};
	if (outer > 0 && plain_id(id).role <= ID_PROCESS && proc_status(outer, &status))
		memcpy(piece->names.comm, status.comm, COMM_SIZE);
	return outer >= 0;
}

static bool read_namespaces(pid_t user, struct task_id id, struct task_namespaces *namespaces)
{
	pid_t shown = proc_id(outer_id_of(user, id));

	for (int kind = 0; shown > 0 && kind < NAMESPACE_KIND_COUNT; kind++) {
		SCOPED_FD int fd =
			open_path(O_RDONLY, "/proc/%d/ns/%s", shown, namespace_name(kind));

		namespaces->inodes[kind] = inode_of(fd);
	}
	return shown > 0;
}

bool describe_task_id(pid_t user, struct task_id id, enum task_aspect aspect, struct piece *piece)
{
	if (aspect == TASK_NAMES)
		return read_names(user, id, (struct task_names_piece *)piece);
	*piece = (struct piece){ task_key(id), sizeof(struct task_namespaces),
				 .kind = PIECE_NAMESPACES };
	return read_namespaces(user, id, (struct task_namespaces *)(piece + 1));
}
