#include "capture/bpf/killer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/bpf/attach.h"
#include "capture/bpf/hooks.h"
#include "capture/process/own_tasks.h"

/* Until all are gone, one may be in the middle of a fork. But one may never go, so this ends. */
#define ROUND_LIMIT 50
#define ROUND_PAUSE_US 1000

/* It keeps the hooks on forks and exits, so that the marks stay true without spoor. */
static void __attribute__((noreturn)) run_killer(const struct kernel *kernel, int trigger)
{
	int kept[1 + 2 * HOOK_DESCRIPTOR_LIMIT] = { trigger };
	const volatile s64 *live_threads = &kernel->backend.counters->live_threads;
	size_t count = 1;

	count += hooks_lend(kernel->hooks, "on_fork", kept + count);
	count += hooks_lend(kernel->hooks, "on_exit", kept + count);
	become_daemon("trace-killer", kept, count);
	(void)!read(trigger, &(char){ 0 }, 1);
	for (int round = 0; round<ROUND_LIMIT && * live_threads> 0; round++) {
		FOR_EACH_ID (tid, marked_threads(kernel))
			kill(tid, SIGKILL);
		usleep(ROUND_PAUSE_US);
	}
	_exit(0);
}

bool killer_start(struct killer *killer, const struct kernel *kernel)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	*killer = (struct killer){ fork(), ends[1] };
	if (!killer->pid)
		run_killer(kernel, ends[0]);
	close(ends[0]);
	return killer->pid > 0;
}

void killer_finish(struct killer *killer)
{
	if (killer->trigger)
		close(killer->trigger);
	if (killer->pid > 0)
		waitpid(killer->pid, NULL, 0);
	*killer = (struct killer){ 0 };
}
