/* Makes calls to tamper with, and prints what it sees of each. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	(void)number;
	signals++;
}

static void change_folder(const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "%s", name);
	errno = 0;

	long result = syscall(SYS_chdir, path);

	dprintf(STDOUT_FILENO, "%ld %d %s %d\n", result, errno, path, signals);
}

static void *make_calls(void *unused)
{
	for (int i = 0; i < 6; i++)
		change_folder(i % 2 ? "odd" : "even");
	return unused;
}

static void show_others(void)
{
	static char folder[8] = "unset";

	dprintf(STDOUT_FILENO, "%d\n", access("read-only", F_OK));
	dprintf(STDOUT_FILENO, "%ld %s\n", syscall(SYS_getcwd, folder, sizeof(folder)), folder);
}

static void kill_if_call_is_skipped(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, -1, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps });
}

static void use_end_of_page(void)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *page =
		mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(page + size, size);
	dprintf(STDOUT_FILENO, "%d %p\n", chdir(page + size - 2), page + size);
}

static void *make_one_call(void *unused)
{
	change_folder(".");
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	signal(SIGUSR1, count_signal);
	if (!strcmp(mode, "echo")) {
		/* Each line is answered, whatever becomes of the thread. */
		pthread_create(&thread, NULL, make_one_call, NULL);
		for (char line[32]; fgets(line, sizeof(line), stdin);)
			dprintf(STDOUT_FILENO, "%d %s", access("/", F_OK), line);
		if (argc > 2)
			execv(argv[2], argv + 2);
		return 0;
	}
	if (!strcmp(mode, "edge")) {
		use_end_of_page();
		return 0;
	}
	if (!strcmp(mode, "results")) {
		dprintf(STDOUT_FILENO, "%ld\n", syscall(SYS_umask, 0));
		dprintf(STDOUT_FILENO, "%ld\n", syscall(SYS_dup, -1));
		return 0;
	}
	if (!strcmp(mode, "sandbox"))
		kill_if_call_is_skipped();
	make_calls(NULL);
	show_others();
	if (strcmp(mode, "family") != 0)
		return 0;
	pthread_create(&thread, NULL, make_calls, NULL);
	pthread_join(thread, NULL);
	if (!fork())
		make_calls(NULL);
	wait(NULL);
	return 0;
}
