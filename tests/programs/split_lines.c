/* Makes each call in a child of its own, for a tracer to kill at entry. None has any effect. */
#include <linux/bpf.h>
#include <linux/kd.h>
#include <linux/kvm.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <linux/videodev2.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "../decode/support.h"

int main(void)
{
	long zeros = (long)edge_alloc(256), bad = (long)UNREADABLE;
	long list = (long)EDGE_NEW(struct ifconf, .ifc_len = 80, .ifc_buf = (char *)zeros);
	const long calls[][6] = {
		{ SYS_accept4, -1, zeros, bad },
		{ SYS_accept4, -1, zeros, zeros },
		{ SYS_recvmsg, -1, 0 },
		{ SYS_recvmsg, -1, bad },
		{ SYS_recvmsg, -1, zeros },
		{ SYS_readv, -1, 0, 0 },
		{ SYS_sendfile, -1, -1, zeros, 1 },
		{ SYS_sendfile, -1, -1, 0, 1 },
		{ SYS_getsockopt, -1, SOL_SOCKET, SO_TYPE, zeros, bad },
		{ SYS_getsockopt, -1, SOL_SOCKET, SO_TYPE, zeros, zeros },
		{ SYS_lookup_dcookie, 1 },
		{ SYS_perf_event_open, 0 },
		{ SYS_io_uring_setup, 0, 0 },
		{ SYS_bpf, BPF_PROG_LOAD, zeros, 48 },
		{ SYS_shmctl, -1, IPC_STAT, zeros },
		{ SYS_ptrace, PTRACE_PEEKDATA, -1, 0, zeros },
		{ SYS_ioctl, -1, KVM_RUN },
		{ SYS_ioctl, -1, SECCOMP_IOCTL_NOTIF_RECV, zeros },
		{ SYS_ioctl, -1, SIOCGIFCONF, list },
		{ SYS_ioctl, -1, SIOCGIFMTU, 0 },
		{ SYS_ioctl, -1, UFFDIO_API, zeros },
		{ SYS_ioctl, -1, GIO_UNIMAP, zeros },
		{ SYS_ioctl, -1, VIDIOC_REQBUFS, zeros },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		const long *call = calls[i];

		if (!fork())
			_exit(CALL(call[0], call[1], call[2], call[3], call[4], call[5]) < 0);
		REQUIRE(wait(NULL) > 0);
	}
	return 0;
}
