/*
 * each_argument FILE: makes every call with the file's path, and then with its descriptor 77, in
 * each position in turn. The kernel runs none of them.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "support.h"

#define DESCRIPTOR 77
#define LAST_CALL 469
#define LET_ME_PASS 0x5900d

/* These two belong to uprobes. They bypass seccomp, and one kills any other caller. */
#define URETPROBE 335
#define UPROBE 336

static void call_with(long value)
{
	for (long number = 0; number <= LAST_CALL; number++) {
		for (int i = 0; i < 6 && number != URETPROBE && number != UPROBE; i++) {
			long a[6] = { 0 };

			a[i] = value;
			syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
		}
	}
}

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LET_ME_PASS, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	REQUIRE(argc == 2 && dup2(open(argv[1], O_RDONLY), DESCRIPTOR) == DESCRIPTOR);
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	call_with((long)argv[1]);
	call_with(DESCRIPTOR);
	return (int)syscall(SYS_exit_group, 0L, 0L, 0L, 0L, 0L, LET_ME_PASS);
}
