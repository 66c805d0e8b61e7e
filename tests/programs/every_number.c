/* every_number LAST: makes calls 0 to LAST, none of which the kernel gets to run. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "support.h"

/* The filter refuses every call that has this as its sixth argument. */
#define REFUSE_ME 0x5900d

/* These two belong to uprobes. They bypass seccomp, and one kills any other caller. */
#define URETPROBE 335
#define UPROBE 336

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSE_ME, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	REQUIRE(argc == 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	for (long number = 0; number <= atol(argv[1]); number++) {
		if (number != URETPROBE && number != UPROBE)
			REQUIRE(syscall(number, 0L, 0L, 0L, 0L, 0L, REFUSE_ME) < 0 &&
				errno == EDOM);
	}
	return 0;
}
