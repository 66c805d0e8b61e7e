#include "capture/images/bare_process.h"

#include <bpf/bpf.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/images/image.h"

/* It works without the C library. The other arguments are 0. */
static inline __attribute__((always_inline)) void call_kernel(long number, u64 first, u64 second)
{
#if MACHINE_ARM64
	register long x8 __asm__("x8") = number;
	register u64 x0 __asm__("x0") = first, x1 __asm__("x1") = second;
	register u64 x2 __asm__("x2") = 0, x3 __asm__("x3") = 0;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
#else
	register u64 r10 __asm__("r10") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(0L), "r"(r10)
			 : "rcx", "r11", "memory");
#endif
}

static void __attribute__((noreturn, noinline, no_sanitize("address", "undefined")))
unmap_and_sleep(const struct image *images, size_t count)
{
	u64 here = (u64)unmap_and_sleep;

	for (const struct image *image = images; image < images + count; image++) {
		if (image->is_executable && (here < image->start || here >= image->end))
			call_kernel(SYS_munmap, image->start, image->end - image->start);
	}
	for (;;)
		call_kernel(SYS_ppoll, 0, 0);
}

pid_t bare_process_start(int registrar)
{
	pid_t parent = getpid(), pid = fork();

	if (pid)
		return pid;

	u64 address = (u64)__builtin_frame_address(0);
	struct bpf_test_run_opts run = { .sz = OPTIONS_SIZE(bpf_test_run_opts),
					 .ctx_in = &address,
					 .ctx_size_in = sizeof(address) };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "trace-yield");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || bpf_prog_test_run_opts(registrar, &run))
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
