#include "cmd/tips.h"

#include <unistd.h>

#include "base/memory.h"
#include "cmd/messages.h"

static const struct {
	const char *text;
	const char *example;
} tips[] = {
	{ "-Z shows only the calls that fail", "spoor -f -Z -e %file make" },
	{ "--duration shows only the calls that are slow", "spoor -f --duration 10 -p PID" },
	{ "-yy says which file or socket each descriptor is", "spoor -yy -e %net curl localhost" },
	{ "-k says where in the program each call was made", "spoor -k -e openat ls" },
	{ "a recording can be filtered and summed up afterwards",
	  "spoor record make; spoor summary" },
	{ "--json gives other programs one object for each event", "spoor --json -o ls.jsonl ls" },
	{ "-e inject= makes calls fail, to test how a program copes",
	  "spoor -e inject=write:error=ENOSPC:when=3 cp a b" },
	{ "functions can be traced as well as system calls",
	  "spoor -e 'uprobe:libc:malloc bytes' ls" },
};

void print_tip(const struct tip_options *options)
{
	size_t index = (options->is_chosen ? options->number : (size_t)getpid()) % ARRAY_SIZE(tips);

	if (options->format != TIP_NONE)
		print_message("tip: %s", tips[index].text);
	if (options->format == TIP_FULL)
		print_message("for example: %s", tips[index].example);
}
