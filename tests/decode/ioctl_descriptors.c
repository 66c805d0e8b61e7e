/*
 * Requests to descriptors of namespaces, processes, userfaultfd, epoll, inotify, perf and seccomp.
 */
#include <linux/audit.h>
#include <linux/inotify.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>

#include "ioctl.h"

#define READ_WRITE (_IOC_READ | _IOC_WRITE)
#define PIDFD_INFO(size) _IOC(READ_WRITE, 0xff, 11, size)

static void requests(void)
{
	TRY_REQUESTS(4, NS_GET_NSTYPE, NS_GET_OWNER_UID, _IOR(NSIO, 6, int));
	TRY_REQUESTS(0, _IOR(NSIO, 5, uint64_t), _IOC(_IOC_READ, NSIO, 10, 8),
		     _IOC(_IOC_READ, NSIO, 10, 16), _IOC(_IOC_READ, NSIO, 11, 32), _IO(0xff, 4),
		     PIDFD_INFO(56), PIDFD_INFO(64), PIDFD_INFO(72), PIDFD_INFO(88), PIDFD_INFO(96),
		     _IOC(_IOC_NONE, 0xff, 11, 64), _IOC(_IOC_WRITE, NSIO, 12, 16));
	IOCTL(PIDFD_INFO(88), filled(40, 0xff, 0));
	IOCTL(PERF_EVENT_IOC_QUERY_BPF, filled(7, 1, 0));
	IOCTL(SECCOMP_IOCTL_NOTIF_RECV, EDGE_NEW(struct seccomp_notif, .data.args[5] = 1));
	TRY_REQUESTS(0, UFFDIO_API, UFFDIO_REGISTER, UFFDIO_UNREGISTER, UFFDIO_WAKE, UFFDIO_COPY,
		     UFFDIO_ZEROPAGE, UFFDIO_WRITEPROTECT, UFFDIO_CONTINUE,
		     _IOC(READ_WRITE, UFFDIO, 8, 32));
	TRY_REQUESTS(0, _IOW(0x8a, 1, uint64_t), _IOR(0x8a, 2, uint64_t), INOTIFY_IOC_SETNEXTWD);
	TRY_REQUESTS(40, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
		     PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PERIOD, PERF_EVENT_IOC_SET_OUTPUT,
		     PERF_EVENT_IOC_SET_BPF, PERF_EVENT_IOC_SET_FILTER, PERF_EVENT_IOC_ID,
		     PERF_EVENT_IOC_PAUSE_OUTPUT, PERF_EVENT_IOC_QUERY_BPF);
	IOCTL(PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
	      EDGE_NEW(struct perf_event_attr, PERF_TYPE_BREAKPOINT, .size = PERF_ATTR_SIZE_VER7));
	TRY_REQUESTS(0, SECCOMP_IOCTL_NOTIF_RECV, SECCOMP_IOCTL_NOTIF_SEND,
		     SECCOMP_IOCTL_NOTIF_ID_VALID, SECCOMP_IOCTL_NOTIF_ADDFD,
		     SECCOMP_IOW(4, uint64_t));
	IOCTL(SECCOMP_IOCTL_NOTIF_RECV,
	      EDGE_NEW(struct seccomp_notif, 1, .data = { SYS_write, AUDIT_ARCH_X86_64 }));
}

int main(void)
{
	int own = CALL(SYS_openat, AT_FDCWD, "/proc/self/ns/uts", O_RDONLY);

	/* The failures come first: strace repeats the last namespace's type after one. */
	requests();
	CALL(SYS_ioctl, own, NS_GET_NSTYPE);
	CALL(SYS_ioctl, own, NS_GET_USERNS);
	CALL(SYS_ioctl, CALL(SYS_userfaultfd, 0), UFFDIO_API,
	     EDGE_NEW(struct uffdio_api, .api = UFFD_API));
	FAKE_CALLS(SYS_ioctl);
	requests();
	return 0;
}
