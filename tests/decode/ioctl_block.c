/* Requests to block devices: general ones, and those of ATA disks, loop devices and NBD. */
/* also: -s 1 */
#include <linux/blkpg.h>
#include <linux/blktrace_api.h>
#include <linux/blkzoned.h>
#include <linux/fs.h>
#include <linux/hdreg.h>
#include <linux/loop.h>
#include <linux/nbd.h>

#include "ioctl.h"

static void requests(void)
{
	TRY_REQUESTS(24, BLKROGET, BLKROSET, BLKSSZGET, BLKBSZGET, BLKBSZSET, BLKALIGNOFF, BLKIOMIN,
		     BLKIOOPT, BLKPBSZGET, BLKDISCARDZEROES, BLKGETZONESZ, BLKGETNRZONES,
		     BLKSECTGET, BLKROTATIONAL, BLKRAGET, BLKRASET, BLKFRAGET, BLKFRASET,
		     BLKGETSIZE, BLKGETSIZE64, BLKGETDISKSEQ, BLKDISCARD, BLKSECDISCARD, BLKZEROOUT,
		     BLKPG, BLKRRPART, BLKFLSBUF, BLKTRACESTART, BLKTRACESTOP, BLKTRACETEARDOWN);
	TRY_REQUESTS(0, BLKTRACESETUP);
	IOCTL(BLKPG,
	      EDGE_NEW(struct blkpg_ioctl_arg, BLKPG_ADD_PARTITION,
		       .data = EDGE_NEW(struct blkpg_partition, 512, 4096, 1, .devname = "part")));

	for (unsigned int request = HDIO_GETGEO; request <= HDIO_SET_ADDRESS; request++)
		try_request(request, 516);
	IOCTL(HDIO_DRIVE_RESET, EDGE_NEW(int, 1));
	for (unsigned int request = LOOP_SET_FD; request <= LOOP_CONFIGURE; request++)
		try_request(request, sizeof(struct loop_config));
	TRY_REQUESTS(1, LOOP_CTL_ADD, LOOP_CTL_REMOVE, LOOP_CTL_GET_FREE);
	for (unsigned int request = NBD_SET_SOCK; request <= NBD_SET_FLAGS; request++)
		try_request(request, 1);
}

int main(void)
{
	fail_then_succeed(requests);
	FAIL_CALLS(EIO, SYS_ioctl);
	try_request(HDIO_DRIVE_CMD, 516);
	return 0;
}
