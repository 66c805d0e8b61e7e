/* The calls whose numbers, registers, flags or structs are not those of x86-64. */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "../decode/support.h"

static void use_files(void)
{
	static const int flags[] = { O_DIRECTORY, O_NOFOLLOW, O_DIRECT, 0400000,
				     O_TMPFILE | O_RDWR };
	struct stat *status = edge_alloc(sizeof(*status));
	long file = CALL(SYS_openat, AT_FDCWD, edge_string("/tmp/file"), O_CREAT | O_RDWR, 0640);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		CALL(SYS_openat, AT_FDCWD, "missing", flags[i], 0600);
	CALL(SYS_pwrite64, file, "abc", 3, 1L << 33);
	CALL(SYS_pread64, file, edge_alloc(3), 3, 1L << 33);
	CALL(SYS_fstat, file, status);
	CALL(SYS_newfstatat, AT_FDCWD, "/dev/null", status, 0);
	CALL(SYS_statfs, "/proc", edge_alloc(sizeof(struct statfs)));
	CALL(SYS_fadvise64, file, 1, 2, POSIX_FADV_RANDOM);
	CALL(SYS_sync_file_range, file, 1, 2, SYNC_FILE_RANGE_WRITE);
	CALL(SYS_fcntl, file, F_GETFL);
	CALL(SYS_fcntl, file, F_GETLK, EDGE_NEW(struct flock, .l_type = F_WRLCK, .l_len = 5));
	CALL(SYS_ioctl, file, TIOCGWINSZ, edge_alloc(8));
	CALL(SYS_mmap, 0, 4096, PROT_READ | PROT_BTI, MAP_PRIVATE | 0x40, file, 0);
	CALL(SYS_unlinkat, AT_FDCWD, "/tmp/file", 0);
}

static void poll_pipe(void)
{
	long poller = CALL(SYS_epoll_create1, EPOLL_CLOEXEC);
	int ends[2];

	CALL(SYS_pipe2, ends, O_DIRECT);
	CALL(SYS_write, ends[1], "x", 1);
	for (int i = 0; i < 2; i++)
		CALL(SYS_epoll_ctl, poller, EPOLL_CTL_ADD, ends[i],
		     EDGE_NEW(struct epoll_event, EPOLLIN | EPOLLOUT, { .u64 = 0x500000006 + i }));
	CALL(SYS_epoll_pwait, poller, edge_alloc(2 * sizeof(struct epoll_event)), 2, 0, 0, 8);
}

static void use_ipc(void)
{
	long semaphores = CALL(SYS_semget, IPC_PRIVATE, 2, 0600);
	long queue = CALL(SYS_msgget, IPC_PRIVATE, 0600);
	long memory = CALL(SYS_shmget, IPC_PRIVATE, 4096, 0600);

	CALL(SYS_semctl, semaphores, 0, IPC_STAT, edge_alloc(sizeof(struct semid_ds)));
	CALL(SYS_msgctl, queue, IPC_STAT, edge_alloc(sizeof(struct msqid_ds)));
	CALL(SYS_shmctl, memory, IPC_STAT, edge_alloc(sizeof(struct shmid_ds)));
}

static void handle(int number)
{
	(void)number;
}

static void take_signals(void)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_RESTART };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	sigaddset(&blocked, SIGALRM);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	action.sa_mask = blocked;
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGALRM, &action, &action);
	raise(SIGUSR1);
	raise(SIGALRM);
	sigemptyset(&blocked);
	sigsuspend(&blocked);
}

static void make_child(void)
{
	int parent_tid, child_tid, status;
	sigset_t blocked;

	sigfillset(&blocked);
	sigprocmask(SIG_BLOCK, &blocked, NULL);

	long child =
		CALL(SYS_clone, CLONE_PARENT_SETTID | CLONE_SETTLS | CLONE_CHILD_SETTID | SIGCHLD,
		     0, &parent_tid, __builtin_thread_pointer(), &child_tid);

	if (!child)
		_exit(3);
	waitpid((pid_t)child, &status, 0);
}

int main(void)
{
	use_files();
	poll_pipe();
	use_ipc();
	take_signals();
	make_child();
	CALL(SYS_uname, edge_alloc(sizeof(struct utsname)));
	CALL(400, 1, 2, 3, 4, 5, 6);
	FAIL_CALLS(EPERM, SYS_chdir);
	CALL(SYS_chdir, "denied");
	return 0;
}
