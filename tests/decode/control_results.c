/* Faked results that have names, and structs of which a call changes only a part. */
/*
 * inject: prctl,ptrace,keyctl,lsm_list_modules:retval=9 arch_prctl:retval=0x60003:when=2+
 * modify_ldt:retval=0xffffff00
 * io_uring_setup,bpf:retval=42:poke_exit=@arg2=02000000000000000200000000000000
 * io_uring_register:retval=0:poke_exit=@arg3=02000000010000000200000001000000
 */
#include <asm/prctl.h>
#include <linux/bpf.h>
#include <linux/keyctl.h>
#include <linux/ptrace.h>

#include "patterns.h"

enum {
	NR_LSM_LIST = 461,
	LAST_PRCTL_OPTION = 81,
	LAST_REGISTRATION = 37
};

static void get_results(void)
{
	for (int option = 0; option <= LAST_PRCTL_OPTION; option++)
		CALL(SYS_prctl, option);
	for (int operation = ARCH_GET_XCOMP_SUPP; operation <= ARCH_REQ_XCOMP_GUEST_PERM;
	     operation++)
		CALL(SYS_arch_prctl, operation, patterned(8, PATTERN_OFFSETS));
	for (int code = 0; code <= KEYCTL_WATCH_KEY; code++)
		CALL(SYS_keyctl, code, patterned(64, PATTERN_ONES), patterned(16, PATTERN_ONES),
		     12);
	for (int request = PTRACE_PEEKSIGINFO; request <= PTRACE_GET_SYSCALL_INFO; request++)
		CALL(SYS_ptrace, request, -1, 16, patterned(256, PATTERN_OFFSETS));
	CALL(NR_LSM_LIST, patterned(80, PATTERN_ZEROS), NULL);
	CALL(NR_LSM_LIST, patterned(80, PATTERN_ZEROS), EDGE_NEW(uint32_t, 80));
	CALL(SYS_modify_ldt);
}

static void get_outputs(void)
{
	CALL(SYS_io_uring_setup, 1, patterned(120, PATTERN_OFFSETS));
	for (int kind = 0; kind <= LAST_REGISTRATION; kind++)
		CALL(SYS_io_uring_register, -1, kind, patterned(128, PATTERN_OFFSETS), 1);
	for (int command = 0; command <= BPF_PROG_BIND_MAP; command++) {
		CALL(SYS_bpf, command, patterned(168, PATTERN_OFFSETS), 33);
		CALL(SYS_bpf, command, patterned(168, PATTERN_OFFSETS), 168);
	}
	CALL(SYS_bpf, BPF_MAP_CREATE, UNREADABLE, 8);
}

int main(void)
{
	FAIL_CALLS(EPERM, SYS_prctl, SYS_arch_prctl, SYS_ptrace, SYS_keyctl, NR_LSM_LIST,
		   SYS_modify_ldt, SYS_io_uring_setup, SYS_io_uring_register, SYS_bpf);
	get_results();
	get_outputs();
}
