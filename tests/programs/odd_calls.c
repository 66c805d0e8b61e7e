/* Calls of the x32 ABI, which need not work, and an ioctl whose struct has inputs and outputs. */
#include <net/if.h>
#include <sys/ioctl.h>

#include "support.h"

#define X32 0x40000000

int main(void)
{
	/* On the stack, as some kernels let spoor read only memory that has been touched. */
	syscall(X32 + SYS_access, (char[]){ "x32" }, F_OK);
	syscall(X32 + 515 /* its own readv */, -1L, 0L, 0L);
	syscall(X32 + SYS_readv /* which it lacks */, -1L, 0L, 0L);
	ioctl(-1, SIOCGIFMTU, &(struct ifreq){ .ifr_name = "lo" });
	return 0;
}
