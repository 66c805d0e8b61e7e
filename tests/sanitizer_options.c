/*
 * Linked into a sanitized spoor, as tests run it with environments of their own. A report goes to
 * a file, so that it counts even where a test expects a failure, and changes no exit status.
 */
#include <stdlib.h>
#include <unistd.h>

#define OPTIONS "log_path=" REPORTS "/report:print_cmdline=1:print_stacktrace=1:exitcode=0"

const char *__asan_default_options(void)
{
	return OPTIONS ":abort_on_error=1:quarantine_size_mb=16:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
	return OPTIONS;
}

/* The interpreters keep their memory to the end, and libtraceevent loses some on a bad format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libpython\nleak:libperl\nleak:libtraceevent\n";
}

/* The leak check finds the threads to stop in /proc, so it needs the one of this PID namespace. */
int __lsan_is_turned_off(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	       strtol(self, NULL, 10) != getpid();
}
