/* Runs spoor's own subcommands on a recording in memory, with a mock of a script engine. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "fuzz.h"
#include "script/language.h"

#define WORD_LIMIT 32

/* main(), by the name that the Makefile gives it. */
int spoor_main(int argc, char **argv);

/* Those with "json" or "chrome" must print JSON. */
static const char *const commands[] = {
	"report --sched --faults -yy",
	"report --json --sched --faults -y",
	"report --format=strace -yy -v -T -tt -Y -n -N --inner-pids -s 200",
	"report --format=strace -r -xx -X verbose -e read=all -e write=all",
	"report --format=perf --sched --faults",
	"report --json --time 0.3,5 --duration 0.001",
	"report -Z -P /etc/passwd --span openat,close",
	"summary",
	"summary --full --json",
	"summary --full --time 0.1,2",
	"export --format=chrome",
	"export --format=html",
	"export --format=folded --weight=time",
	"export --format=folded --weight=bytes",
	"script",
	"script --raw-syscalls --ns --reltime -F +pid,+period,+addr,+ip,+sym,+symoff,+dso,+srcline",
	"script -g python -o /dev/null",
	"script -y -s python:script all",
	"script -s perl:script all",
	"script -s python:script trace_unhandled",
	"script -s python:script process_event",
};

/* The script's argument: the one function that it has, or "all". */
static const char *script_kind;

static enum script_outcome start_script(const struct script_setup *setup)
{
	script_kind = setup->argv[1];
	return SCRIPT_GOES_ON;
}

static struct script_function *find_function(const char *helper, const char *name)
{
	bool exists = strcmp(script_kind, "all") ? !strcmp(name, script_kind)
						 : strcmp(name, "sample_table") != 0;

	return exists ? (struct script_function *)&script_kind : NULL;
}

static bool describe_function(struct script_function *function, struct script_signature *signature)
{
	return false;
}

/* Touches all that an engine would. */
static void read_value(const struct script_value *value)
{
	if (value->kind == SCRIPT_TEXT || value->kind == SCRIPT_BYTES ||
	    value->kind == SCRIPT_BYTE_ARRAY || value->kind == SCRIPT_LONG_INTEGER)
		free(exact_copy(value->bytes ?: "", value->size));
	if (value->kind != SCRIPT_LIST && value->kind != SCRIPT_TUPLE && value->kind != SCRIPT_MAP)
		return;

	u32 count = 0;

	for (const struct script_value *part = value->first; part; part = part->next, count++) {
		REQUIRE(value->kind != SCRIPT_MAP || strlen(part->key) < UINT32_MAX);
		read_value(part);
	}
	REQUIRE(count == value->size);
}

static enum script_outcome call_function(struct script_function *function,
					 const struct script_value *arguments, size_t count)
{
	REQUIRE(count <= ARGUMENT_LIMIT);
	for (size_t i = 0; i < count; i++)
		read_value(&arguments[i]);
	return SCRIPT_GOES_ON;
}

static enum script_outcome rest(void)
{
	return SCRIPT_GOES_ON;
}

static int stop_script(void)
{
	return 0;
}

const struct script_engine *__wrap_load_engine(const struct language *language, char **folder,
					       struct error *error)
{
	static const struct script_engine engine = { .start = start_script,
						     .find = find_function,
						     .describe = describe_function,
						     .call = call_function,
						     .rest = rest,
						     .stop = stop_script };

	*folder = format_string(".");
	return &engine;
}

static void replace_with_memory(int fd, const void *bytes, size_t size)
{
	int file = memfd_create("fuzz", 0);

	REQUIRE(pwrite(file, bytes, size, 0) == (ssize_t)size && dup2(file, fd) == fd);
	close(file);
}

static void require_json_output(void)
{
	size_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
	char *text = allocate(size, 1);

	REQUIRE(pread(STDOUT_FILENO, text, size, 0) == (ssize_t)size);
	require_json_lines(text, size, NULL);
	free(text);
}

void read_recording(u8 choice, const void *bytes, size_t size)
{
	const char *command = commands[choice % ARRAY_SIZE(commands)];
	char *line = format_string("spoor %s -i -", command), *words[WORD_LIMIT] = { 0 };
	int count = 0;

	for (char *rest = line; rest;)
		words[count++] = strsep(&rest, " ");
	replace_with_memory(STDIN_FILENO, bytes, size);
	replace_with_memory(STDOUT_FILENO, "", 0);
	spoor_main(count, words);
	if (strstr(command, "json") || strstr(command, "chrome"))
		require_json_output();
	free(line);
}
