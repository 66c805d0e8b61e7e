#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/reaper.h"
#include "cmd/commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "trace", run_trace },	  { "list", run_list },	      { "record", run_record },
	{ "report", run_report }, { "summary", run_summary }, { "script", run_script },
	{ "export", run_export }, { "probe", run_probe },     { "doctor", run_doctor },
};

int report_error(const struct error *error)
{
	fprintf(stderr, "spoor: %s\n", error->message);
	return 1;
}

/* Keeps spoor's own files off the standard numbers. A command still finds them closed. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static int run_subcommand(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	}
	return run_trace(argc, argv);
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	return reaper_run_main(run_subcommand, argc, argv);
}
