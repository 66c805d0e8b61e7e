/* Keys, register sets and other structs of the control calls that hold pointers. */
#include <elf.h>
#include <linux/keyctl.h>
#include <sys/ptrace.h>

#include "support_i386.h"

int main(void)
{
	void *parts = LONGS(WORD("abc"), 3, WORD("de"), 2);
	struct keyctl_kdf_params derivation = { "sha256", "other", 5, { 0 } };
	void *step = EDGE_NEW(struct sock_filter, .code = BPF_RET | BPF_K, .k = SECCOMP_RET_ALLOW);

	FAKED(SYS_keyctl, KEYCTL_INSTANTIATE_IOV, 1, parts, 2, KEY_SPEC_THREAD_KEYRING);
	FAKED(SYS_keyctl, KEYCTL_DH_COMPUTE, LONGS(1, 2, 3), NULL, 0, EDGE_COPY(derivation));
	FAKED(SYS_keyctl, KEYCTL_SETPERM, BOGUS, 0x3f000000);
	FAKED(SYS_ptrace, PTRACE_SETREGSET, 1, NT_X86_XSTATE, LONGS(0, BOGUS));
	FAKED(SYS_ptrace, PTRACE_GETSIGMASK, 1, 8, LONGS(1, 2));
	FAKED(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, LONGS(1, WORD(step)));
	FAKED(SYS_io_uring_register, -1, 0 /* IORING_REGISTER_BUFFERS */, parts, 2);
	FAKED(SYS_set_robust_list, BOGUS, 12);
	FAKED(SYS_kcmp, 0x7fff0001, 0x7fff0002, 0 /* KCMP_FILE */, BOGUS, 2);
	return 0;
}
