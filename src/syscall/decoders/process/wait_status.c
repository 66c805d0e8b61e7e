/* A child's status. Text shows it as the test that a program would make on it. */
#include <stdio.h>
#include <sys/wait.h>

#include "event/names.h"
#include "syscall/decoders/shared.h"

#define CONTINUED 0xffff
#define EVENT_SHIFT 16
#define SYSCALL_STOP 0x80 /* in the signal, with PTRACE_O_TRACESYSGOOD */

static const char *signal_text(char text[static 8], int number)
{
	snprintf(text, 8, "%d", number);
	return signal_name(number) ?: text;
}

/* Returns the bits that are left to show. */
static u32 write_test(struct decoder *d, u32 status)
{
	char text[8];

	if (WIFSTOPPED(status)) {
		write_phrase(d->out, "{WIFSTOPPED(s) && WSTOPSIG(s) == %s%s}",
			     signal_text(text, WSTOPSIG(status) & ~SYSCALL_STOP),
			     WSTOPSIG(status) & SYSCALL_STOP ? " | 0x80" : "");
		return status & ~0xffff;
	}
	if (WIFSIGNALED(status)) {
		write_phrase(d->out, "{WIFSIGNALED(s) && WTERMSIG(s) == %s%s}",
			     signal_text(text, WTERMSIG(status)),
			     WCOREDUMP(status) ? " && WCOREDUMP(s)" : "");
		return status & ~0xff;
	}
	if (WIFEXITED(status)) {
		write_phrase(d->out, "{WIFEXITED(s) && WEXITSTATUS(s) == %d}", WEXITSTATUS(status));
		return status & ~0xff00;
	}
	write_phrase(d->out, "{WIFCONTINUED(s)}");
	return 0;
}

static void write_for_people(struct decoder *d, u32 status)
{
	write_begin(d->out, GROUP_OR);

	u32 rest = write_test(d, status);

	if (rest >> EVENT_SHIFT)
		write_phrase(d->out, "%s<<%d",
			     spell_constant(d, TYPE_wait_event, rest >> EVENT_SHIFT).text,
			     EVENT_SHIFT);
	if (rest & 0xffff)
		write_number(d->out, rest & 0xffff, NUMBER_HEX);
	write_end(d->out);
}

static void write_state(struct decoder *d, const char *state)
{
	write_field(d->out, "state");
	write_word(d->out, state);
}

static void write_structure(struct decoder *d, u32 status)
{
	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "value", TYPE_u32, status);
	if (WIFSTOPPED(status)) {
		write_state(d, "stopped");
		write_member(d, "signal", TYPE_signal, WSTOPSIG(status) & ~SYSCALL_STOP);
		if (status >> EVENT_SHIFT)
			write_member(d, "event", TYPE_wait_event, status >> EVENT_SHIFT);
	} else if (WIFSIGNALED(status)) {
		write_state(d, WCOREDUMP(status) ? "dumped" : "killed");
		write_member(d, "signal", TYPE_signal, WTERMSIG(status));
	} else if (WIFEXITED(status)) {
		write_state(d, "exited");
		write_member(d, "code", TYPE_u32, WEXITSTATUS(status));
	} else {
		write_state(d, "continued");
	}
	write_end(d->out);
}

void decode_wait_status(struct decoder *d, struct value value)
{
	u32 status = value_number(value);

	if ((status & 0xff) == 0xff && status != CONTINUED)
		write_number(d->out, status, NUMBER_HEX);
	else if (d->out->for_people)
		write_for_people(d, status);
	else
		write_structure(d, status);
}
