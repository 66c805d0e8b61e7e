/*
 * Makes a call that waits before the kernel runs it, until 0.3 s after standard input has ended.
 * It says "waiting" and the caller's id first. The argument is what the call waits for:
 *   page       pwrite() needs a page from userfaultfd
 *   answer     a seccomp supervisor answers chdir() itself
 *   consent    it lets chdir() go on
 *   tracer     chdir() is in a ptrace stop
 *   crowd      so many threads wait for a supervisor that spoor has no room; ends at once
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "support.h"

#define CROWD 8500

static int channel;
static _Atomic int callers;

static void hold(pid_t caller)
{
	printf("waiting %d\n", caller);
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	usleep(300000);
}

static void *serve_page(void *page)
{
	static char content[PAGE] __attribute__((aligned(PAGE))) = "late";
	struct uffd_msg fault;

	REQUIRE(read(channel, &fault, sizeof(fault)) > 0);
	hold(getpid());
	REQUIRE(!ioctl(channel, UFFDIO_COPY,
		       &(struct uffdio_copy){ (long)page, (long)content, PAGE }));
	return NULL;
}

static __attribute__((noinline)) void wait_for_page(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	channel = syscall(SYS_userfaultfd, 0);
	REQUIRE(!ioctl(channel, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	REQUIRE(!ioctl(
		channel, UFFDIO_REGISTER,
		&(struct uffdio_register){ { (long)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING }));
	start_thread(serve_page, page);
	REQUIRE(pwrite(memfd_create("file", 0), page, 4, 0) == 4);
}

static void *supervise(void *flags)
{
	struct seccomp_notif call = { 0 };

	REQUIRE(!ioctl(channel, SECCOMP_IOCTL_NOTIF_RECV, &call));
	hold(getpid());
	REQUIRE(!ioctl(channel, SECCOMP_IOCTL_NOTIF_SEND,
		       &(struct seccomp_notif_resp){ call.id, .flags = (long)flags }));
	return NULL;
}

/* fchdir() is denied at once. */
static void install_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chdir, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fchdir, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	channel = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			  &(struct sock_fprog){ sizeof(rules) / sizeof(*rules), rules });
}

static __attribute__((noinline)) void wait_for_supervisor(long flags)
{
	install_filter();
	start_thread(supervise, (void *)flags);
	REQUIRE(!chdir("/"));
	REQUIRE(fchdir(0) && errno == EPERM);
}

static void *call_chdir(void *path)
{
	callers++;
	return (void *)(long)chdir(path);
}

static void wait_in_crowd(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	install_filter();
	for (int i = 0; i < CROWD; i++)
		REQUIRE(!pthread_create(&thread, &small, call_chdir, "/"));
	while (callers < CROWD)
		usleep(1000);
}

/* The call's exit is held too, which is no part of it, nor of the next. */
static __attribute__((noinline)) void wait_for_tracer(void)
{
	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		syscall(SYS_kill, getpid(), SIGSTOP);
		REQUIRE(!chdir("/"));
		_exit(!fchdir(-1));
	}
	for (int stop = 0; stop < 3; stop++) {
		REQUIRE(waitpid(child, NULL, 0) == child);
		if (stop == 1)
			hold(child);
		else if (stop == 2)
			usleep(100000);
		REQUIRE(!ptrace(stop < 2 ? PTRACE_SYSCALL : PTRACE_DETACH, child, 0, 0));
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	if (!strcmp(argv[1], "page"))
		wait_for_page();
	else if (!strcmp(argv[1], "tracer"))
		wait_for_tracer();
	else if (!strcmp(argv[1], "crowd"))
		wait_in_crowd();
	else
		wait_for_supervisor(strcmp(argv[1], "answer") ? SECCOMP_USER_NOTIF_FLAG_CONTINUE
							      : 0);
	return 0;
}
