/* Requests to real-time clocks, PTP clocks and watchdogs. */
/* also: -e verbose=none */
#include <linux/ptp_clock.h>
#include <linux/rtc.h>
#include <linux/watchdog.h>

#include "ioctl.h"

static void requests(void)
{
	TRY_REQUESTS(0, RTC_RD_TIME, RTC_SET_TIME, RTC_ALM_READ, RTC_ALM_SET, RTC_WKALM_RD,
		     RTC_WKALM_SET, RTC_IRQP_READ, RTC_IRQP_SET, RTC_EPOCH_READ, RTC_EPOCH_SET,
		     RTC_PLL_GET, RTC_PLL_SET, RTC_VL_READ, RTC_VL_CLR, RTC_PARAM_GET,
		     RTC_PARAM_SET, RTC_AIE_ON, RTC_UIE_OFF);
	for (unsigned int parameter = 0; parameter < 4; parameter++)
		IOCTL(RTC_PARAM_GET, EDGE_NEW(struct rtc_param, parameter, .uvalue = 3));

	TRY_REQUESTS(0, PTP_CLOCK_GETCAPS, PTP_EXTTS_REQUEST, PTP_EXTTS_REQUEST2,
		     PTP_PEROUT_REQUEST, PTP_PEROUT_REQUEST2, PTP_ENABLE_PPS, PTP_SYS_OFFSET,
		     PTP_SYS_OFFSET_EXTENDED, PTP_SYS_OFFSET_PRECISE, PTP_PIN_GETFUNC,
		     PTP_PIN_GETFUNC2, PTP_PIN_SETFUNC, PTP_PIN_SETFUNC2);
	IOCTL(PTP_SYS_OFFSET, EDGE_NEW(struct ptp_sys_offset, 1, .ts = { { 1700000000, 5 } }));

	TRY_REQUESTS(0, WDIOC_GETSUPPORT, WDIOC_GETSTATUS, WDIOC_SETOPTIONS, WDIOC_KEEPALIVE,
		     WDIOC_SETTIMEOUT, WDIOC_GETTIMELEFT);
}

int main(void)
{
	return fail_then_succeed(requests);
}
