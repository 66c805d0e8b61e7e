/*
 * tally TEXT: reads a trace in strace's layout, with pids, in which each thread's events have
 * rising numbers that stand after TEXT. Fails if they do not rise. For each life of each thread
 * it prints
 *
 *	TID FIRST LAST DELIVERED LOST UNEXPLAINED EXITS
 *
 * where UNEXPLAINED counts the numbers that were skipped with no loss reported at that place.
 */
#include "support.h"

#define TID_LIMIT (1 << 22)
#define SUPERSEDED "+++ superseded by execve in pid "

struct life {
	long first, last, delivered, lost, unexplained, exits;
	long lost_since_last;
};

static struct life *lives[TID_LIMIT];

static void end_life(long tid)
{
	struct life *life = lives[tid];

	if (!life)
		return;
	printf("%ld %ld %ld %ld %ld %ld %ld\n", tid, life->first, life->last, life->delivered,
	       life->lost, life->unexplained, life->exits);
	free(life);
	lives[tid] = NULL;
}

static bool take_number(struct life *life, long number)
{
	long skipped = number - life->last - 1;

	if (!life->delivered++)
		life->first = number;
	else if (skipped > life->lost_since_last)
		life->unexplained += skipped - life->lost_since_last;
	life->last = number;
	life->lost_since_last = 0;
	return skipped >= 0;
}

/* Returns what follows, or NULL. */
static char *after(char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

static bool take_line(char *line, const char *before_number)
{
	char *text, *rest;
	long tid = strtol(line, &text, 10);

	if (after(line, " > "))
		return true;
	if (text == line || tid >= TID_LIMIT)
		return false;
	text += strspn(text, " ");

	struct life *life = lives[tid] = lives[tid] ?: calloc(1, sizeof(*life));

	if ((rest = after(text, before_number)))
		return take_number(life, strtol(rest, NULL, 10));
	if ((rest = after(text, "=== lost "))) {
		life->lost += strtol(rest, NULL, 10);
		life->lost_since_last += strtol(rest, NULL, 10);
	} else if ((rest = after(text, SUPERSEDED))) {
		long successor = strtol(rest, NULL, 10);

		end_life(tid);
		lives[tid] = lives[successor];
		lives[successor] = NULL;
	} else if (after(text, "+++ ")) {
		life->exits++;
		end_life(tid);
	}
	return true;
}

int main(int argc, char **argv)
{
	static char input[1 << 20];
	char *line = NULL;
	size_t capacity = 0;

	REQUIRE(argc == 2);
	fcntl(STDIN_FILENO, F_SETPIPE_SZ, sizeof(input));
	setvbuf(stdin, input, _IOFBF, sizeof(input));
	while (getline(&line, &capacity, stdin) > 0) {
		if (!take_line(line, argv[1])) {
			fprintf(stderr, "out of order, or without a pid: %s", line);
			return 1;
		}
	}
	for (long tid = 0; tid < TID_LIMIT; tid++)
		end_life(tid);
	return 0;
}
