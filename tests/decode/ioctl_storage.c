/* Requests to flash memory and to SCSI devices. */
#include "ioctl.h"

#include <linux/bsg.h>
#include <linux/ioctl.h>
#include <mtd/mtd-abi.h>
#include <mtd/ubi-user.h>
#include <scsi/sg.h>
#include <sys/uio.h>

static void try_commands(void)
{
	static unsigned char command[6] = { 0x12 }, data[8] = "abcdefg", sense[4] = { 0x70 };
	static struct iovec pieces[] = { { data, 3 }, { data + 3, 5 } };
	static const int residues[] = { -1, 0, 3, sizeof(data), sizeof(data) + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(residues); i++) {
		for (int direction = -5; direction <= SG_DXFER_NONE; direction++)
			IOCTL(SG_IO,
			      EDGE_NEW(struct sg_io_hdr, 'S', direction, sizeof(command),
				       sizeof(sense), .dxfer_len = sizeof(data), data, command,
				       sense, .sb_len_wr = 2, .resid = residues[i]));
		IOCTL(SG_IO, EDGE_NEW(struct sg_io_hdr, 'S', SG_DXFER_TO_FROM_DEV, .iovec_count = 2,
				      sizeof(data), pieces, .resid = residues[i]));
		IOCTL(SG_IO, EDGE_NEW(struct sg_io_v4, 'Q', .request_len = sizeof(command),
				      (uintptr_t)command, .din_xfer_len = sizeof(data),
				      .din_xferp = (uintptr_t)data, .din_resid = residues[i]));
	}
	IOCTL(SG_IO, EDGE_NEW(int, 'S'));
	IOCTL(SG_IO, EDGE_NEW(int, 'Q'));
}

static void requests(void)
{
	TRY_REQUESTS(0, MEMGETINFO, MEMERASE, MEMERASE64, MEMWRITEOOB, MEMREADOOB64, MEMWRITE,
		     MEMGETREGIONCOUNT, MEMGETREGIONINFO, MEMGETOOBSEL, MEMGETBADBLOCK, OTPSELECT,
		     OTPGETREGIONCOUNT, OTPGETREGIONINFO, OTPLOCK, ECCGETLAYOUT, ECCGETSTATS,
		     MTDFILEMODE);
	TRY_REQUESTS(0, UBI_IOCMKVOL, UBI_IOCATT, UBI_IOCRSVOL, UBI_IOCRNVOL, UBI_IOCEBMAP,
		     UBI_IOCSETVOLPROP, UBI_IOCVOLUP, UBI_IOCRMVOL, UBI_IOCVOLRMBLK);
	TRY_REQUESTS(32, UBI_IOCEBCH, SG_IO, SG_GET_SCSI_ID, SG_GET_REQUEST_TABLE, SG_SCSI_RESET,
		     SG_SET_TRANSFORM, SG_GET_TIMEOUT, SG_SET_TIMEOUT, SG_GET_VERSION_NUM);
	try_commands();
}

int main(void)
{
	return fail_then_succeed(requests);
}
