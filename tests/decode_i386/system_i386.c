/* Memory, asynchronous I/O, quotas, message queues, the machine, and calls that are long gone. */
#include <linux/aio_abi.h>
#include <linux/dqblk_xfs.h>
#include <linux/quota.h>
#include <signal.h>

#include "support_i386.h"

static void manage_memory(void)
{
	void *ranges = LONGS(WORD("abc"), 3, BOGUS, 0xdeadbeef);

	CALL(SYS_mmap, LONGS(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	CALL(SYS_mmap, LONGS(BOGUS, BOGUS, PROT_NONE, MAP_SHARED, -2, 0xdeadb000));
	CALL(SYS_mmap, LONGS(1, 2, 3, 4, 5));
	CALL(SYS_mmap2, BOGUS, BOGUS, PROT_READ, MAP_SHARED, -2, 0xdeadbeef);
	FAKED(SYS_process_vm_readv, 0, ranges, 1, ranges, 2, BOGUS);
	FAKED(SYS_process_vm_writev, 0, ranges, 2, ranges, 3, 0);
	FAKED(SYS_process_madvise, -1, ranges, 2, MADV_COLD, 0);
	FAKED(SYS_mbind, BOGUS, BOGUS, 2, edge_pattern(8), 65, 1);
	FAKED(SYS_set_mempolicy, 2, LONGS(1, 0), 34);
	FAKED(SYS_get_mempolicy, LONGS(1), edge_pattern(4), 33, BOGUS, 0);
	FAKED(SYS_migrate_pages, 0, 33, LONGS(1), LONGS(BOGUS));
	FAKED(SYS_move_pages, 0, 2, LONGS(BOGUS, 0), LONGS(1, -1), LONGS(0, -EFAULT), 2);
}

static void submit_io(void)
{
	struct iocb *request =
		EDGE_NEW(struct iocb, .aio_data = UINT64_MAX, .aio_lio_opcode = IOCB_CMD_PWRITEV,
			 .aio_fildes = open("/dev/null", O_WRONLY),
			 .aio_buf = WORD(LONGS(WORD("abc"), 3, WORD("de"), 2)), .aio_nbytes = 2);
	void *requests = LONGS(WORD(request)), *events = edge_alloc(sizeof(struct io_event));
	void *signals = LONGS(WORD(LONGS(1, 2)), 8);
	aio_context_t *context = edge_alloc(sizeof(*context));

	CALL(SYS_io_setup, 1, context);
	CALL(SYS_io_submit, *context, 1, requests);
	CALL(SYS_io_getevents, *context, 0, 1, events, LONGS(0, 1));
	CALL(SYS_io_submit, 0, 2, requests);
	CALL(SYS_io_submit, 0, BOGUS, requests);
	FAKED(SYS_io_pgetevents, BOGUS, BOGUS, BOGUS, NULL, TIME32, signals);
	FAKED(SYS_io_pgetevents_time64, BOGUS, BOGUS, BOGUS, NULL, TIME64, signals);
}

static void query_quotas(void)
{
	static const struct {
		unsigned int command, size;
	} commands[] = {
		{ Q_GETQUOTA, sizeof(struct if_dqblk) },
		{ Q_SETQUOTA, sizeof(struct if_dqblk) },
		{ Q_GETNEXTQUOTA, sizeof(struct if_nextdqblk) },
		{ Q_GETINFO, sizeof(struct if_dqinfo) },
		{ Q_XGETQUOTA, sizeof(struct fs_disk_quota) },
		{ Q_XGETQSTAT, sizeof(struct fs_quota_stat) },
		{ Q_XGETQSTATV, sizeof(struct fs_quota_statv) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		FAKED(SYS_quotactl, QCMD(commands[i].command, GRPQUOTA), "/dev/none", BOGUS,
		      edge_pattern(commands[i].size));
}

static void use_message_queues(void)
{
	void *attributes = LONGS(O_NONBLOCK, BOGUS, 2, 3, 0, 0, 0, 0);

	FAKED(SYS_mq_open, "queue", O_RDWR | O_CREAT, 0600, attributes);
	FAKED(SYS_mq_getsetattr, -1, attributes, attributes);
	FAKED(SYS_mq_notify, -1,
	      EDGE_NEW(struct sigevent, .sigev_value.sival_int = -2, .sigev_signo = SIGUSR1));
	FAKED(SYS_mq_timedsend, -1, "abc", 3, BOGUS, TIME32);
	FAKED(SYS_mq_timedsend_time64, -1, "abc", 3, BOGUS, TIME64);
	FAKED(SYS_mq_timedreceive, -1, "abc", 3, LONGS(BOGUS), TIME32);
	FAKED(SYS_mq_timedreceive_time64, -1, "abc", 3, LONGS(BOGUS), TIME64);
}

static void administer(void)
{
	FAKED(SYS_sysinfo, edge_pattern(64));
	FAKED(SYS_kexec_load, BOGUS, 2, edge_pattern(32), 1);
	FAKED(SYS_umount, "/none");
	FAKED(SYS_mount, "none", "/none", "tmpfs", 0xc0ed0001, "size=1");
}

static void make_obsolete_calls(void)
{
	static const int numbers[] = {
		SYS_break,	 SYS_stty,     SYS_gtty,    SYS_ftime,	SYS_prof,
		SYS_lock,	 SYS_mpx,      SYS_ulimit,  SYS_profil, SYS_idle,
		SYS_oldolduname, SYS_olduname, SYS_vm86old, SYS_vm86,	SYS_bdflush,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		FAKED(numbers[i], BOGUS, 2, 3, 4, 5, 6);
}

int main(void)
{
	manage_memory();
	submit_io();
	query_quotas();
	use_message_queues();
	administer();
	make_obsolete_calls();
	return 0;
}
