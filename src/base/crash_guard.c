#include "base/crash_guard.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static __thread sigjmp_buf *way_out;

/* Another thread's crash happens again, with its usual effect. */
static void escape(int number)
{
	if (way_out)
		siglongjmp(*way_out, 1);
	signal(number, SIG_DFL);
}

bool call_guarded(void (*function)(void *context), void *context)
{
	struct sigaction guard = { .sa_handler = escape }, on_bad_access, on_division;
	sigjmp_buf here;
	volatile bool returned = false;

	sigaction(SIGSEGV, &guard, &on_bad_access);
	sigaction(SIGFPE, &guard, &on_division);
	way_out = &here;
	if (!sigsetjmp(here, true)) {
		function(context);
		returned = true;
	}
	way_out = NULL;
	sigaction(SIGSEGV, &on_bad_access, NULL);
	sigaction(SIGFPE, &on_division, NULL);
	return returned;
}
