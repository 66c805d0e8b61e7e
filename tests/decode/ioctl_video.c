/* Requests of Video for Linux. */
/* also: -s 1 */
/* also: -e verbose=none */
#include <linux/videodev2.h>

#include "ioctl.h"

static void try_controls(void)
{
	static struct v4l2_ext_control controls[] = {
		{ V4L2_CID_BRIGHTNESS, .value = 7 },
		{ V4L2_CTRL_CLASS_USER + 0xffff, 3, .string = "abc" },
	};
	struct v4l2_ext_controls *list = EDGE_NEW(
		struct v4l2_ext_controls, .count = ARRAY_SIZE(controls), .controls = controls);

	IOCTL(VIDIOC_G_EXT_CTRLS, list);
	IOCTL(VIDIOC_S_EXT_CTRLS, list);
	list->controls = EDGE_COPY(controls[0]);
	IOCTL(VIDIOC_S_EXT_CTRLS, list);
	list->controls = UNREADABLE;
	IOCTL(VIDIOC_TRY_EXT_CTRLS, list);
	IOCTL(VIDIOC_QUERYCTRL,
	      EDGE_NEW(struct v4l2_queryctrl, .id = V4L2_CID_HUE | V4L2_CTRL_FLAG_NEXT_CTRL));
}

static void try_clips(void)
{
	struct v4l2_clip *one = edge_alloc(sizeof(*one)), *lists[] = { NULL, UNREADABLE, one };

	for (size_t i = 0; i < 3 * ARRAY_SIZE(lists); i++)
		IOCTL(VIDIOC_S_FMT,
		      EDGE_NEW(struct v4l2_format, V4L2_BUF_TYPE_VIDEO_OVERLAY,
			       .fmt.win = { .clips = lists[i / 3], .clipcount = i % 3 }));
}

static void requests(void)
{
	static struct v4l2_clip clip = { .c = { 1, 2, 3, 4 } };
	struct v4l2_window window = { { 0, 0, 640, 480 }, .clips = &clip, .clipcount = 1 };

	TRY_REQUESTS(0, VIDIOC_QUERYCAP, VIDIOC_ENUM_FMT, VIDIOC_G_FMT, VIDIOC_S_FMT,
		     VIDIOC_REQBUFS, VIDIOC_QBUF, VIDIOC_DQBUF, VIDIOC_EXPBUF, VIDIOC_G_FBUF,
		     VIDIOC_STREAMON, VIDIOC_ENUMSTD, VIDIOC_G_STD, VIDIOC_ENUMINPUT,
		     VIDIOC_S_INPUT, VIDIOC_G_TUNER, VIDIOC_S_TUNER, VIDIOC_CROPCAP, VIDIOC_G_CROP,
		     VIDIOC_S_CROP, VIDIOC_QUERYCTRL, VIDIOC_QUERY_EXT_CTRL, VIDIOC_QUERYMENU,
		     VIDIOC_G_CTRL, VIDIOC_S_CTRL);
	for (unsigned int type = 1; type <= V4L2_BUF_TYPE_META_OUTPUT; type++) {
		__u32 *words = filled(sizeof(struct v4l2_format), 0x30, 1);

		*words = type;
		if (type == V4L2_BUF_TYPE_VIDEO_OVERLAY ||
		    type == V4L2_BUF_TYPE_VIDEO_OUTPUT_OVERLAY)
			((struct v4l2_format *)words)->fmt.win = window;
		IOCTL(VIDIOC_G_FMT, words);
		IOCTL(VIDIOC_TRY_FMT, words);
		IOCTL(VIDIOC_G_PARM, words);
		IOCTL(VIDIOC_S_PARM, words);
	}
	for (unsigned int type = 0; type < 4; type++) {
		IOCTL(VIDIOC_ENUM_FRAMESIZES,
		      EDGE_NEW(struct v4l2_frmsizeenum, 0, V4L2_PIX_FMT_YUYV, .type = type));
		IOCTL(VIDIOC_ENUM_FRAMEINTERVALS,
		      EDGE_NEW(struct v4l2_frmivalenum, 0, V4L2_PIX_FMT_Y16_BE, 640, 480,
			       .type = type));
		IOCTL(VIDIOC_QUERYBUF, EDGE_NEW(struct v4l2_buffer, .memory = type));
	}
	IOCTL(VIDIOC_CREATE_BUFS,
	      EDGE_NEW(struct v4l2_create_buffers, 1, 2, .memory = V4L2_MEMORY_MMAP));
	IOCTL(VIDIOC_CREATE_BUFS, filled(8, 1, 1));
	IOCTL(VIDIOC_S_FMT, EDGE_NEW(struct v4l2_format, V4L2_BUF_TYPE_SLICED_VBI_OUTPUT,
				     .fmt.sliced.service_set = 0x1401));

	/* The forms with a timestamp of 32-bit numbers. */
	TRY_REQUESTS(0, _IOWR('V', 15, char[80]), _IOWR('V', 17, char[80]));
	try_controls();
	try_clips();
}

int main(void)
{
	return fail_then_succeed(requests);
}
