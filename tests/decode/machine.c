/* What the machine is, the calls that administer it, and obsolete calls. None changes anything. */
/* also: -s 300 */
/* also: -s 1 */
#include <linux/reboot.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "support.h"

/* It needs size_t. */
#include <linux/sysctl.h>

static char *text;

static void identity(void)
{
	CALL(SYS_uname, edge_alloc(sizeof(struct utsname)));
	CALL(SYS_uname, UNREADABLE);
	CALL(SYS_sysinfo, edge_alloc(sizeof(struct sysinfo)));
	CALL(SYS_sysinfo, 0);
	for (int flags = -1; flags < 9; flags++)
		CALL(SYS_getrandom, edge_alloc(40), 5 * (flags & 7), DIRTY(flags));

	FAIL_CALLS(EPERM, SYS_sethostname, SYS_setdomainname);
	for (int length = -1; length < 67; length += 11) {
		CALL(SYS_sethostname, text, DIRTY(length));
		CALL(SYS_setdomainname, text, length + 10);
	}
}

static void make_calls_with(unsigned long flags)
{
	CALL(SYS_finit_module, 1, text, flags);
	CALL(SYS_delete_module, text, flags);
	CALL(SYS_swapon, text, flags);
	CALL(SYS_kexec_load, flags, flags, edge_alloc(64), flags);
	CALL(SYS_kexec_file_load, 1, DIRTY(-1), flags, text, flags);
	CALL(SYS_ioperm, flags, flags, flags);
	CALL(SYS_iopl, flags);
}

static void administration(void)
{
	static const unsigned int commands[] = {
		LINUX_REBOOT_CMD_RESTART,    LINUX_REBOOT_CMD_HALT,	 LINUX_REBOOT_CMD_CAD_ON,
		LINUX_REBOOT_CMD_CAD_OFF,    LINUX_REBOOT_CMD_POWER_OFF, LINUX_REBOOT_CMD_RESTART2,
		LINUX_REBOOT_CMD_SW_SUSPEND, LINUX_REBOOT_CMD_KEXEC,	 1,
	};

	FAIL_CALLS(EPERM, SYS_init_module, SYS_finit_module, SYS_delete_module, SYS_swapon,
		   SYS_swapoff, SYS_kexec_load, SYS_kexec_file_load, SYS_ioperm, SYS_iopl,
		   SYS_reboot, SYS_acct, SYS_vhangup);
	for (int bit = 0; bit <= 32; bit++)
		make_calls_with(1UL << bit);
	make_calls_with(0);
	make_calls_with(-1);
	for (int architecture = 0; architecture < 260; architecture++)
		CALL(SYS_kexec_load, 0, 17, text, architecture << 16);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		CALL(SYS_reboot, DIRTY(LINUX_REBOOT_MAGIC1), i, DIRTY(commands[i]), text);
	CALL(SYS_reboot, 0, LINUX_REBOOT_MAGIC2C, LINUX_REBOOT_CMD_RESTART2, UNREADABLE);
	CALL(SYS_init_module, text, -1, text);
	CALL(SYS_swapoff, text);
	CALL(SYS_acct, text);
	CALL(SYS_vhangup);

	FAKE_CALLS(SYS_syslog);
	for (int value = -1; value < 12; value++) {
		CALL(SYS_syslog, DIRTY(value), text, DIRTY(-1));
		CALL(SYS_syslog, 8, 0, DIRTY(value));
	}
}

static void obsolete_calls(void)
{
	static const int numbers[] = {
		SYS__sysctl,	    SYS_create_module, SYS_get_kernel_syms, SYS_query_module,
		SYS_nfsservctl,	    SYS_getpmsg,       SYS_putpmsg,	    SYS_afs_syscall,
		SYS_tuxcall,	    SYS_security,      SYS_vserver,	    SYS_epoll_ctl_old,
		SYS_epoll_wait_old,
	};

	intercept_calls(ENOSYS, numbers, ARRAY_SIZE(numbers));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		CALL(numbers[i], -1, 0, 2, 3, 4, 5);
	CALL(SYS__sysctl, EDGE_NEW(struct __sysctl_args, .nlen = -1, .oldval = text, .newlen = -1));
}

int main(void)
{
	text = memset(edge_alloc(290), 't', 289);
	identity();
	administration();
	obsolete_calls();
	return 0;
}
