#include "event/names.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define FIRST_KERNEL_ERROR 512
#define FIRST_REALTIME_SIGNAL 32

/* Meant to stay inside the kernel, though some leak. The text is strace's. */
static const struct {
	const char *name;
	const char *text;
} kernel_errors[] = {
	{ "ERESTARTSYS", "To be restarted if SA_RESTART is set" },
	{ "ERESTARTNOINTR", "To be restarted" },
	{ "ERESTARTNOHAND", "To be restarted if no handler" },
	{ "ENOIOCTLCMD" },
	{ "ERESTART_RESTARTBLOCK", "Interrupted by signal" },
	{ "EPROBE_DEFER" },
	{ "EOPENSTALE" },
	{ NULL },
	{ NULL },
	{ "EBADHANDLE" },
	{ "ENOTSYNC" },
	{ "EBADCOOKIE" },
	{ "ENOTSUPP" },
	{ "ETOOSMALL" },
	{ "ESERVERFAULT" },
	{ "EBADTYPE" },
	{ "EJUKEBOX" },
	{ "EIOCBQUEUED" },
	{ "ERECALLCONFLICT" },
};

const char *error_name(unsigned long long number)
{
	if (number - FIRST_KERNEL_ERROR < ARRAY_SIZE(kernel_errors))
		return kernel_errors[number - FIRST_KERNEL_ERROR].name;
	return number && number < FIRST_KERNEL_ERROR ? strerrorname_np((int)number) : NULL;
}

const char *error_text(unsigned long long number)
{
	if (number - FIRST_KERNEL_ERROR < ARRAY_SIZE(kernel_errors))
		return kernel_errors[number - FIRST_KERNEL_ERROR].text;
	return number < FIRST_KERNEL_ERROR ? strerrordesc_np((int)number) : NULL;
}

static char signal_names[SIGNAL_COUNT + 1][16];

static void __attribute__((constructor)) name_signals(void)
{
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		char *name = signal_names[number];

		if (number > FIRST_REALTIME_SIGNAL)
			sprintf(name, "SIGRT_%d", number - FIRST_REALTIME_SIGNAL);
		else
			sprintf(name, "SIG%.10s",
				number == FIRST_REALTIME_SIGNAL ? "RTMIN"
				: number == SIGIO		? "IO"
								: sigabbrev_np(number));
	}
}

const char *signal_name(unsigned long long number)
{
	return number && number <= SIGNAL_COUNT ? signal_names[number] : NULL;
}
