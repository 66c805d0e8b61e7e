/* seccomp's operations, and every classic BPF instruction, for calls and for sockets. */
#include <sys/socket.h>

#include "support.h"

static void install(struct sock_filter *steps, unsigned short count)
{
	struct sock_fprog *program = EDGE_NEW(struct sock_fprog, count, steps);

	CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program);
	CALL(SYS_setsockopt, -1, SOL_SOCKET, SO_ATTACH_FILTER, program, sizeof(*program));
}

static void use_instructions(void)
{
	const uint32_t operands[] = { 0,	  0x80000000, 0x30000,	  0x50001,    0x7fc00000,
				      0x7ff00005, 0x7ffc0000, 0x7fff0000, 0x12345,    0xfff00005,
				      0xffe00000, 0xffd00000, 0xfffff001, 0xfffff03c, 0xfffff040 };
	struct sock_filter *steps = edge_alloc(512 * sizeof(*steps));

	for (int code = 0; code < 512; code++)
		steps[code] = (struct sock_filter){ code, code == 300, code == 301, code };
	install(steps, 512);
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
		steps[2 * i] = (struct sock_filter)BPF_STMT(BPF_RET, operands[i]);
		steps[2 * i + 1] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, operands[i]);
	}
	install(steps, 2 * ARRAY_SIZE(operands));
	install(steps + 510, 3);
	install(steps, 0);
	install(NULL, 0);
	install(UNREADABLE, 1);
	install(edge_alloc((BPF_MAXINSNS + 1) * sizeof(*steps)), BPF_MAXINSNS + 1);
}

int main(void)
{
	uint32_t *action = EDGE_NEW(uint32_t, SECCOMP_RET_LOG);

	CALL(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, action);
	CALL(SYS_seccomp, SECCOMP_GET_NOTIF_SIZES, 0, edge_alloc(6));
	CALL(SYS_seccomp, SECCOMP_GET_NOTIF_SIZES, 1, edge_alloc(6));

	FAIL_CALLS(EINVAL, SYS_seccomp, SYS_setsockopt);
	++*action;
	for (int operation = 0; operation < 5; operation++) {
		CALL(SYS_seccomp, DIRTY(operation), DIRTY(-1), action);
		CALL(SYS_seccomp, operation, 0x100, NULL);
	}
	use_instructions();
}
