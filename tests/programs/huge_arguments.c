/* Calls whose first arguments are larger than a record. */
#include <sys/uio.h>

#include "support.h"

int main(void)
{
	static long in[1 << 14], out[1 << 14], except[1 << 14];
	static char bytes[1 << 20];
	struct iovec local[6], remote = { (void *)0x10, 5 };
	long timeout[2] = { 7, 0 };

	/* Some kernels let spoor read only memory that has been touched. */
	memset(in, 0, sizeof(in));
	memset(out, 0, sizeof(out));
	memset(except, 0, sizeof(except));
	in[0] = except[0] = 1L << open("/dev/null", O_RDONLY);
	syscall(SYS_select, 1 << 30, in, out, except, timeout);

	memset(bytes, 'x', sizeof(bytes));
	for (int i = 0; i < 6; i++)
		local[i] = (struct iovec){ bytes, sizeof(bytes) };
	syscall(SYS_process_vm_writev, 0, local, 6L, &remote, 1L, 1L /* no such flag */);
	return 0;
}
