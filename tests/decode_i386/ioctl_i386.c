/* The ioctls whose numbers or structs depend on the size of a long. */
/*
 * differs: (?:VIDIOC_QUERYBUF_TIME32|0xc0445609), (0x\w+|\{.*\})\)
 * -- 6.1 decodes only the form with 64-bit seconds
 */
#include <linux/blkpg.h>
#include <linux/fs.h>
#include <linux/hdreg.h>
#include <linux/input.h>
#include <linux/loop.h>
#include <linux/rtc.h>
#include <linux/videodev2.h>
#include <mtd/mtd-abi.h>
#include <net/if.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>

#include "support_i386.h"

#define IOCTL(request, argument) FAKED(SYS_ioctl, -1, request, argument)

static void control_storage(void)
{
	struct blkpg_partition partition = {
		.start = 1LL << 40, .length = 2, .pno = 3, "name", ""
	};
	unsigned char command[6] = { 0x12 };

	IOCTL(BLKGETSIZE, LONGS(BOGUS));
	IOCTL(BLKGETSIZE64, TIME32);
	IOCTL(BLKRAGET, LONGS(BOGUS));
	IOCTL(BLKBSZGET, LONGS(512));
	IOCTL(BLKPG, EDGE_NEW(struct blkpg_ioctl_arg, BLKPG_ADD_PARTITION, 0, sizeof(partition),
			      EDGE_COPY(partition)));
	IOCTL(HDIO_GETGEO, edge_pattern(sizeof(struct hd_geometry)));
	IOCTL(HDIO_GET_32BIT, LONGS(1));
	IOCTL(HDIO_SET_DMA, 10);
	IOCTL(FS_IOC_GETFLAGS, LONGS(FS_IMMUTABLE_FL));
	IOCTL(_IOR('f', 1, uint64_t), LONGS(FS_IMMUTABLE_FL, 0));
	IOCTL(LOOP_GET_STATUS, EDGE_NEW(struct loop_info, .lo_number = 1, .lo_device = 0x801,
					.lo_inode = BOGUS, .lo_offset = 2, .lo_name = "file"));
	IOCTL(MEMREADOOB, edge_pattern(sizeof(struct mtd_oob_buf)));
	IOCTL(SG_IO,
	      EDGE_NEW(struct sg_io_hdr, .interface_id = 'S', .dxfer_direction = SG_DXFER_TO_DEV,
		       .cmd_len = sizeof(command), .cmdp = command, .dxfer_len = 3, .dxferp = "abc",
		       .timeout = 4, .duration = 5));
}

static void control_devices(void)
{
	IOCTL(RTC_IRQP_READ, LONGS(BOGUS));
	IOCTL(RTC_PLL_GET, edge_pattern(sizeof(struct rtc_pll_info)));
	IOCTL(EVIOCSFF, EDGE_NEW(struct ff_effect, .type = FF_PERIODIC, .id = -1,
				 .u.periodic = { .custom_len = 1, .custom_data = UNREADABLE }));
	IOCTL(VIDIOC_QUERYBUF, EDGE_NEW(struct v4l2_buffer, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
					.memory = V4L2_MEMORY_MMAP, .m.offset = 1, .length = 2));
	IOCTL(VIDIOC_G_FMT, EDGE_NEW(struct v4l2_format, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
				     .fmt.pix = { .width = 640, .height = 480 }));
	IOCTL(VIDIOC_G_FBUF, EDGE_NEW(struct v4l2_framebuffer, .base = UNREADABLE));
	IOCTL(VIDIOC_ENUMSTD, EDGE_NEW(struct v4l2_standard, .index = 1, .framelines = 625));
}

static void query_interfaces(void)
{
	struct ifreq *interface = EDGE_NEW(struct ifreq, .ifr_name = "lo");

	IOCTL(SIOCGIFMTU, interface);
	IOCTL(SIOCGIFCONF, EDGE_NEW(struct ifconf, sizeof(*interface), { .ifcu_req = interface }));
	memcpy(&interface->ifr_map, edge_pattern(sizeof(struct ifmap)), sizeof(struct ifmap));
	IOCTL(SIOCGIFMAP, interface);
}

int main(void)
{
	control_storage();
	control_devices();
	query_interfaces();
	return 0;
}
