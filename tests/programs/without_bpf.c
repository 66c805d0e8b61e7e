/* without_bpf COMMAND...: runs it under a seccomp policy that refuses bpf(), as containers do. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "support.h"

int main(int argc, char **argv)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog policy = { sizeof(rules) / sizeof(*rules), rules };

	REQUIRE(argc > 1 && !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &policy));
	REQUIRE(!execv(argv[1], argv + 1));
}
