/* Disk quotas. No call reaches the kernel. */
#include "support.h"

static void commands(unsigned int first, unsigned int last, unsigned int step, void *buffer)
{
	for (unsigned int command = first; command <= last; command += step) {
		CALL(SYS_quotactl, DIRTY(command << 8 | command % 4), "/dev/none", -1, buffer);
		CALL(SYS_quotactl_fd, 1, command << 8, DIRTY(command % 7), buffer);
	}
}

static void all_commands(void *buffer)
{
	commands(0x800000, 0x80000a, 1, buffer);
	commands(0x5800, 0x580a, 1, buffer);
}

int main(void)
{
	unsigned char *pattern = edge_alloc(160);

	for (int i = 0; i < 159; i++)
		pattern[i] = 0x60 + i;

	FAKE_CALLS(SYS_quotactl, SYS_quotactl_fd);
	all_commands(pattern);
	all_commands(pattern + 90);
	all_commands(memset(edge_alloc(160), 0xff, 160));
	all_commands(edge_alloc(160));
	all_commands(NULL);

	FAIL_CALLS(EPERM, SYS_quotactl, SYS_quotactl_fd);
	all_commands(pattern);
	commands(0, 0x1200, 0x100, pattern);
	for (int format = 0; format < 7; format++)
		CALL(SYS_quotactl, 0x80000200, 0, format, "/no/file");
	return 0;
}
