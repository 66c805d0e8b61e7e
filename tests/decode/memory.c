/* Locking and inspecting memory, descriptors for it, and the memory of other processes. */
/* also: -s 300 */
#include <sys/uio.h>

#include "support.h"

enum {
	NR_MAP_SHADOW_STACK = 453,
	NR_MSEAL = 462
};

static void residence(void)
{
	char *pages = edge_alloc(40 * 4096);

	CALL(SYS_mincore, pages, 40 * 4096, edge_alloc(40));
	CALL(SYS_mincore, pages, 4097, edge_alloc(2));
	CALL(SYS_mincore, pages, 4096, UNREADABLE);
	CALL(SYS_mincore, 1, 0, pages);
	FAKE_CALLS(SYS_mincore);
	CALL(SYS_mincore, 0, -1, edge_string("\1\2\3"));
	CALL(SYS_mincore, 0, 0, pages);
}

static void other_memory(void)
{
	struct iovec local[] = { { edge_alloc(3), 3 }, { edge_alloc(8), 8 } };
	struct iovec remote[] = { { edge_string("abcd"), 5 } };

	CALL(SYS_process_vm_readv, getpid(), EDGE_COPY(local), 2, EDGE_COPY(remote), 1);
	CALL(SYS_process_vm_readv, getpid(), EDGE_COPY(local), 3, EDGE_COPY(remote), 2, -1);
	CALL(SYS_process_vm_writev, getpid(), EDGE_COPY(local), 2, EDGE_COPY(remote), 1);
	CALL(SYS_process_vm_writev, DIRTY(-1), UNREADABLE, 1, 0, 1, 1);
	CALL(SYS_process_madvise, DIRTY(-1), EDGE_COPY(local), 3, MADV_COLD, -1);
	for (int advice = 0; advice < 32; advice++)
		CALL(SYS_process_madvise, -1, NULL, 0, advice);
	CALL(SYS_process_mrelease, DIRTY(-1), -1);
}

static void descriptors(void)
{
	char *name = memset(edge_alloc(260), 'n', 259);

	CALL(SYS_memfd_create, edge_string("memory"), 3);
	for (int skipped = 8; skipped < 12; skipped++)
		CALL(SYS_memfd_create, name + skipped);
	CALL(SYS_memfd_create, edge_copy("abc", 3));
	CALL(SYS_memfd_secret);
	CALL(SYS_userfaultfd, 1);
}

static void make_calls_with(unsigned long flags)
{
	CALL(SYS_msync, flags, flags, flags);
	CALL(SYS_mlock2, flags, flags, flags);
	CALL(SYS_mlockall, flags);
	CALL(SYS_pkey_alloc, flags, flags);
	CALL(SYS_pkey_mprotect, 0, 0, flags, flags);
	CALL(NR_MSEAL, flags, flags, flags);
	CALL(NR_MAP_SHADOW_STACK, flags, flags, flags);
	CALL(SYS_memfd_create, 0, flags);
	CALL(SYS_memfd_secret, flags);
	CALL(SYS_userfaultfd, flags);
	CALL(SYS_membarrier, flags, flags, DIRTY(-1));
}

int main(void)
{
	residence();
	other_memory();
	descriptors();
	CALL(SYS_membarrier);
	CALL(SYS_mlock, UNREADABLE, 1);
	CALL(SYS_munlock, 0, -1);
	CALL(SYS_munlockall);
	CALL(SYS_pkey_free, DIRTY(-1));
	FAKE_CALLS(SYS_membarrier);
	CALL(SYS_membarrier);

	FAIL_CALLS(EINVAL, SYS_msync, SYS_mlock2, SYS_mlockall, SYS_pkey_alloc, SYS_pkey_mprotect,
		   NR_MSEAL, NR_MAP_SHADOW_STACK, SYS_memfd_create, SYS_memfd_secret,
		   SYS_userfaultfd, SYS_membarrier);
	for (int bit = 0; bit <= 32; bit++)
		make_calls_with(1UL << bit);
	make_calls_with(0);
	make_calls_with(-1);
	return 0;
}
