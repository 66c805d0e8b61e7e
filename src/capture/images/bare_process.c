#include "capture/images/bare_process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/tracee.h"
#include "base/descriptor_passing.h"
#include "capture/bpf/programs.h"
#include "capture/images/image.h"

static void __attribute__((noreturn, noinline, no_sanitize("address", "undefined")))
unmap_and_sleep(const struct image *images, size_t count)
{
	u64 here = (u64)unmap_and_sleep;

	for (const struct image *image = images; image < images + count; image++) {
		if (image->is_executable && (here < image->start || here >= image->end))
			raw_system_call(SYS_munmap, image->start, image->end - image->start);
	}
	for (;;)
		raw_system_call(SYS_ppoll, 0, 0);
}

pid_t bare_process_start(int registrar)
{
	pid_t parent = getpid(), pid = fork();

	if (pid)
		return pid;

	u64 address = (u64)__builtin_frame_address(0);
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "trace-yield");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || run_program(registrar, &address, sizeof(address)) < 0)
		_exit(0);
	close_other_descriptors(&(int){ -1 }, 1);

	struct process_images own = process_images_of(getpid());

	unmap_and_sleep(own.items, own.count);
}

void bare_process_stop(pid_t pid)
{
	if (pid > 0 && !kill(pid, SIGKILL))
		waitpid(pid, NULL, 0);
}
