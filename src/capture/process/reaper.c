#include "capture/process/reaper.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/own_tasks.h"

#define STACK_SIZE (8 << 20)
#define CHILDLESS_PAUSE_US 10000

/* glibc takes this signal for itself when it starts a thread, and hides it from sigaction(). */
#define GLIBC_SETXID_SIGNAL 33

struct main_call {
	int (*run)(void *context);
	void *context;
	sigset_t mask;
};

struct child {
	void (*run)(void *context);
	void *context;
	sigset_t mask;
	pid_t pid;
	int fork_errno;
	int status;
	sem_t forked;
	sem_t reaped;
	bool has_ended;
};

/* As the kernel lays out a struct sigaction. */
static unsigned long inherited_setxid_action[4];

static void exchange_setxid_action(const void *new, void *old)
{
	syscall(SYS_rt_sigaction, GLIBC_SETXID_SIGNAL, new, old, _NSIG / 8);
}

/* Blocks all signals, in the caller too, and saves the mask. Returns an errno, or 0. */
static int start_detached(void *(*run)(void *), void *context, sigset_t *mask)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, mask);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

	int code = pthread_create(&thread, &attributes, run, context);

	pthread_attr_destroy(&attributes);
	return code;
}

/* Reaps this thread's children, and returns after that of `pid`, if not 0, or when there are none.
 */
static void reap_until(pid_t pid, int *status)
{
	for (;;) {
		int found = 0;
		pid_t ended = waitpid(-1, &found, __WALL | __WNOTHREAD);

		if (ended < 0 && errno != EINTR)
			return;
		if (status && ended == pid && !WIFSTOPPED(found)) {
			*status = found;
			return;
		}
	}
}

static bool first_thread_gets_children(void)
{
	int is_subreaper = 0;
	siginfo_t ignored;

	prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
	return getpid() == 1 || is_subreaper ||
	       !waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL);
}

static void drop_signal(int number)
{
}

/* Unlike SIG_IGN, a handler is not passed on to the command. */
static void drop_if_default(int number)
{
	struct sigaction old, action = { .sa_handler = drop_signal, .sa_flags = SA_RESTART };

	if (!sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}

/*
 * Programs send these to pid 1, which the kernel spares if it has no handler. Some kernels do not
 * once its first thread blocks them, and its death would end the whole container.
 */
static void stay_immune_as_init(void)
{
	static const int fatal[] = { SIGUSR1, SIGUSR2, SIGALRM,	  SIGVTALRM,
				     SIGPROF, SIGIO,   SIGSTKFLT, SIGPWR };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		drop_if_default(fatal[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		drop_if_default(number);
}

static void *call_main(void *context)
{
	const struct main_call *call = context;

	pthread_sigmask(SIG_SETMASK, &call->mask, NULL);
	exit(call->run(call->context));
}

void run_main_beside(int (*run)(void *context), void *context)
{
	static struct main_call call;

	call = (struct main_call){ run, context };
	if (start_detached(call_main, &call, &call.mask))
		call_main(&call);
}

int reaper_run_main(int (*run)(void *context), void *context)
{
	exchange_setxid_action(NULL, inherited_setxid_action);
	if (!first_thread_gets_children())
		return run(context);
	if (getpid() == 1)
		stay_immune_as_init();
	run_main_beside(run, context);
	/* A thread without children cannot wait for one, and SIGCHLD may be a script's. */
	for (;; usleep(CHILDLESS_PAUSE_US))
		reap_until(0, NULL);
}

static void *be_parent(void *context)
{
	struct child *child = context;
	pid_t pid = fork();

	if (!pid) {
		exchange_setxid_action(inherited_setxid_action, NULL);
		pthread_sigmask(SIG_SETMASK, &child->mask, NULL);
		child->run(child->context);
	}
	child->pid = pid;
	child->fork_errno = pid < 0 ? errno : 0;
	sem_post(&child->forked);
	if (pid < 0)
		return NULL;
	reap_until(pid, &child->status);
	sem_post(&child->reaped);
	reap_until(0, NULL);
	return NULL;
}

struct child *child_fork(void (*run)(void *context), void *context)
{
	struct child *child = allocate(1, sizeof(*child));

	*child = (struct child){ run, context };
	sem_init(&child->forked, false, 0);
	sem_init(&child->reaped, false, 0);

	int code = start_detached(be_parent, child, &child->mask);

	pthread_sigmask(SIG_SETMASK, &child->mask, NULL);
	if (!code)
		await_semaphore(&child->forked);
	code = code ?: child->fork_errno;
	if (!code)
		return child;
	free(child);
	errno = code;
	return NULL;
}

pid_t child_pid(const struct child *child)
{
	return child->pid;
}

bool child_wait(struct child *child, bool block, int *status)
{
	if (!child->has_ended && block)
		await_semaphore(&child->reaped);
	child->has_ended = child->has_ended || block || !sem_trywait(&child->reaped);
	*status = child->has_ended ? child->status : 0;
	return child->has_ended;
}

void child_free(struct child *child)
{
	/* Until it ends, its parent thread needs the memory. */
	if (child && child_wait(child, false, &(int){ 0 }))
		free(child);
}
