/* The names of requests: shared, with arguments, and unknown; and unknown arguments under -v. */
#include <linux/fs.h>
#include <linux/hidraw.h>
#include <linux/input.h>
#include <linux/joystick.h>
#include <linux/soundcard.h>
#include <linux/spi/spidev.h>
#include <linux/uinput.h>
#include <linux/usbdevice_fs.h>
#include <linux/vhost.h>

#include "ioctl.h"

#define UNASSIGNED_TYPE 0xe7

static void requests(void)
{
	TRY_REQUESTS(0, FICLONE, FS_IOC32_GETVERSION, USBDEVFS_CONTROL, USBDEVFS_REAPURB32,
		     VHOST_GET_FEATURES, VHOST_SET_OWNER, SNDCTL_DSP_SPEED, HIDIOCGRAWNAME(9),
		     HIDIOCSFEATURE(3), JSIOCGNAME(40), UI_GET_SYSNAME(16), SPI_IOC_MESSAGE(2),
		     MIXER_READ(1), MIXER_READ(200), _IOW('M', 7, int));

	/* Bluetooth, ZFS, and requests that are newer than Linux 6.12. */
	TRY_REQUESTS(0, _IOW('H', 201, int), _IO('Z', 4), _IO('K', 1), _IOR(0x12, 125, char[256]),
		     _IOR('C', 0x22, char[32]), _IOR('X', 125, int));
	for (unsigned int direction = 0; direction < 4; direction++) {
		try_request(_IOC(direction, UNASSIGNED_TYPE, 1, 0), 1);
		try_request(_IOC(direction, UNASSIGNED_TYPE, 2, 5), 5);
		try_request(_IOC(direction, UNASSIGNED_TYPE, 0xff, 0x3fff), 40);
	}
	for (unsigned int type = 0; type < 256; type++)
		IOCTL(DIRTY(_IOC(_IOC_WRITE, type, 0xf3, 37)), filled(37, 1, 1));
	for (unsigned int number = 0; number < 256; number++)
		IOCTL(_IO('d', number), 0);
}

int main(void)
{
	return fail_then_succeed(requests);
}
