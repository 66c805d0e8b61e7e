#include "capture/uprobes/proxy_call.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process_origin.h"
#include "base/time_units.h"
#include "capture/clock.h"

#define STACK_SIZE 32768
#define POLL_US 200
#define LONGEST_STALL (900 * NS_PER_MS)

struct proxy_call {
	long words[4];
	long result;
	int code;
	pid_t pid; /* 0 once it has ended */
	char stack[STACK_SIZE] __attribute__((aligned(16)));
};

static void make_call(struct proxy_call *call)
{
	call->result = syscall(call->words[0], call->words[1], call->words[2], call->words[3]);
	call->code = errno;
}

/* It has the errno of the thread that started it, which is right for one that merely waits. */
static int run_proxy(void *call)
{
	syscall(SYS_setpgid, 0, 0);
	make_call(call);
	return 0;
}

struct proxy_call *proxy_call_start(long number, long first, long second, long third)
{
	struct proxy_call *call = allocate(1, sizeof(*call));
	sigset_t all, before;

	memcpy(call->words, (long[]){ number, first, second, third }, sizeof(call->words));
	call->result = -1;
	call->code = EINTR;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	call->pid = clone(run_proxy, call->stack + STACK_SIZE, CLONE_VM | CLONE_FILES, call);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (call->pid < 0) {
		call->pid = 0;
		make_call(call);
	}
	return call;
}

void proxy_call_lower_priority(const struct proxy_call *call)
{
	if (call->pid)
		sched_setscheduler(call->pid, SCHED_OTHER, &(struct sched_param){ 0 });
}

bool proxy_call_has_ended(struct proxy_call *call)
{
	if (call->pid && waitpid(call->pid, NULL, WNOHANG | __WALL))
		call->pid = 0;
	return !call->pid;
}

/* A held thread sees this one make progress for as long as it polls. */
static void poll_while_it_runs(struct proxy_call *call)
{
	u64 cpu_time = 0, ran = clock_now();
	clockid_t clock;

	if (!call->pid || clock_getcpuclockid(call->pid, &clock))
		return;
	while (!proxy_call_has_ended(call) && clock_now() - ran < LONGEST_STALL) {
		u64 used = read_nanoseconds(clock);

		ran = used == cpu_time ? ran : clock_now();
		cpu_time = used;
		usleep(POLL_US);
	}
}

long proxy_call_finish(struct proxy_call *call)
{
	poll_while_it_runs(call);
	while (call->pid && waitpid(call->pid, NULL, __WALL) < 0 && errno == EINTR)
		continue;

	long result = call->result;
	int code = call->code;

	free(call);
	errno = code;
	return result;
}
