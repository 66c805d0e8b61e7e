#include "cmd/run/interrupt_guard.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "cmd/run/output_watch.h"

static void *watch(void *context)
{
	struct interrupt_guard *guard = context;
	struct pollfd wakers[] = { { guard->stop, POLLIN },
				   { signalfd(-1, &guard->interrupts, SFD_CLOEXEC), POLLIN } };
	struct signalfd_siginfo taken;

	while (poll(wakers, ARRAY_SIZE(wakers), -1) < 0 || !wakers[0].revents) {
		bool is_echo = clock_now() < guard->deaf_until;

		if (!wakers[1].revents || (!is_echo && poll(wakers, 1, guard->patience_ms)) ||
		    read(wakers[1].fd, &taken, sizeof(taken)) <= 0 || is_echo)
			continue;
		signal((int)taken.ssi_signo, SIG_DFL);
		pthread_sigmask(SIG_UNBLOCK, &guard->interrupts, NULL);
		raise((int)taken.ssi_signo);
	}
	close(wakers[1].fd);
	return NULL;
}

void interrupt_guard_start(struct interrupt_guard *guard, const sigset_t *interrupts, u64 deaf_time,
			   u64 patience)
{
	/* The two would take each other's signals. */
	output_watch_stop();
	*guard = (struct interrupt_guard){ *interrupts, clock_now() + deaf_time,
					   (int)(patience / NS_PER_MS),
					   .stop = eventfd(0, EFD_CLOEXEC) };
	guard->is_running = guard->stop >= 0 && !pthread_create(&guard->thread, NULL, watch, guard);
}

void interrupt_guard_stop(struct interrupt_guard *guard)
{
	if (!guard->is_running)
		return;
	eventfd_write(guard->stop, 1);
	pthread_join(guard->thread, NULL);
	close(guard->stop);
	guard->is_running = false;
}
