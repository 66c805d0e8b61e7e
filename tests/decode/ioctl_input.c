/* Requests to input devices, infrared receivers, GPIO lines and counters. */
/* also: -s 1 -X raw */
/* inject: ioctl:retval=42 */
#include <linux/counter.h>
#include <linux/gpio.h>
#include <linux/input.h>
#include <linux/lirc.h>

#include "ioctl.h"

static void requests(void)
{
	TRY_REQUESTS(0, EVIOCGVERSION, EVIOCGID, EVIOCGREP, EVIOCSREP, EVIOCGKEYCODE, EVIOCSKEYCODE,
		     EVIOCGKEYCODE_V2, EVIOCSKEYCODE_V2, EVIOCSFF, EVIOCRMFF, EVIOCGEFFECTS,
		     EVIOCGRAB, EVIOCGMASK, EVIOCSCLOCKID, EVIOCGNAME(8), EVIOCGMTSLOTS(12),
		     EVIOCGABS(ABS_Y), EVIOCSABS(ABS_MAX), _IOC(_IOC_READ, 'E', 0x40, 20),
		     _IOC(_IOC_READ, 'E', 0x40, 32), EVIOCGKEY(96), EVIOCGBIT(EV_PWR, 4));
	for (unsigned int event = 0; event <= EV_MAX; event++)
		IOCTL(EVIOCGBIT(event, 8), filled(8, 1, 1));
	TRY_REQUESTS(0, _IOC(_IOC_WRITE, 'E', 0xc0, 23), EVIOCGLED(8), EVIOCGSW(8), EVIOCGPROP(8));
	for (unsigned int type = FF_RUMBLE; type <= FF_RAMP; type++) {
		struct ff_effect *effect = filled(sizeof(*effect), 0x70, 1);

		effect->type = type;
		IOCTL(EVIOCSFF, effect);
	}

	IOCTL(_IOR('E', 0xfe, int), NULL);
	IOCTL(_IOW('E', 0xfe, int), NULL);
	IOCTL(_IOWR('E', 0xfe, int), NULL);

	TRY_REQUESTS(0, LIRC_GET_FEATURES, LIRC_GET_SEND_MODE, LIRC_SET_REC_MODE, LIRC_GET_LENGTH,
		     LIRC_SET_TRANSMITTER_MASK, LIRC_SET_SEND_CARRIER, COUNTER_ADD_WATCH_IOCTL,
		     COUNTER_ENABLE_EVENTS_IOCTL);

	TRY_REQUESTS(0, GPIO_GET_CHIPINFO_IOCTL, GPIO_GET_LINEINFO_UNWATCH_IOCTL,
		     GPIO_GET_LINEINFO_IOCTL, GPIO_GET_LINEHANDLE_IOCTL, GPIO_GET_LINEEVENT_IOCTL,
		     GPIOHANDLE_GET_LINE_VALUES_IOCTL, GPIOHANDLE_SET_LINE_VALUES_IOCTL,
		     GPIOHANDLE_SET_CONFIG_IOCTL, GPIO_V2_GET_LINEINFO_IOCTL,
		     GPIO_V2_GET_LINE_IOCTL, GPIO_V2_LINE_SET_CONFIG_IOCTL,
		     GPIO_V2_LINE_GET_VALUES_IOCTL, GPIO_V2_LINE_SET_VALUES_IOCTL);
	for (unsigned int id = 1; id <= GPIO_V2_LINE_ATTR_ID_DEBOUNCE; id++) {
		struct gpio_v2_line_attribute attribute = { id, .flags = 3 };

		IOCTL(GPIO_V2_LINE_SET_CONFIG_IOCTL,
		      EDGE_NEW(struct gpio_v2_line_config, .num_attrs = 1,
			       .attrs[0].attr = attribute));
		IOCTL(GPIO_V2_GET_LINEINFO_IOCTL,
		      EDGE_NEW(struct gpio_v2_line_info, .num_attrs = 1, .attrs[0] = attribute));
	}
}

int main(void)
{
	return fail_then_succeed(requests);
}
