#include "capture/ptrace/tampering.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "arch/tracee.h"
#include "base/memory.h"
#include "capture/ptrace/tracer.h"

/* Returns how many bytes of the poke went into the word that has `address`. */
static size_t poke_word(pid_t tid, u64 address, const u8 *bytes, size_t size)
{
	size_t offset = address % sizeof(long);

	errno = 0;

	long word = ptrace(PTRACE_PEEKDATA, tid, address - offset, 0);

	size = MIN(size, sizeof(word) - offset);
	memcpy((u8 *)&word + offset, bytes, size);
	return errno || ptrace(PTRACE_POKEDATA, tid, address - offset, word) ? 0 : size;
}

/*
 * Returns how many bytes had room. Only ptrace writes to read-only pages, but it writes whole
 * words, which elsewhere could undo what another thread stores beside the poke.
 */
static size_t write_poke(pid_t tid, u64 address, struct poke poke)
{
	struct iovec from = { (void *)poke.bytes, poke.size }, to = { (void *)address, poke.size };
	ssize_t written = process_vm_writev(tid, &from, 1, &to, 1, 0);
	size_t done = MAX(written, 0);

	for (size_t part = 1; part && done < poke.size; done += part)
		part = poke_word(tid, address + done, poke.bytes + done, poke.size - done);
	return done;
}

static bool poke_arguments(struct tracer *tracer, struct tracee *tracee, const struct poke *pokes)
{
	const struct entry_record *call = &tracee->call;
	u32 count = tracer->options->program->calls[call->abi][call->slot].argument_count;
	struct failed_pokes *failed = &tracer->channel->failed_pokes;
	bool has_poked = false;

	for (u32 i = 0; i < POKED_ARG_COUNT; i++) {
		if (!pokes[i].size)
			continue;

		u64 address = i < count ? call->args[i] : 0;
		size_t done = i < count ? write_poke(tid_of(tracee), address, pokes[i]) : 0;

		has_poked |= done;
		if (done < pokes[i].size && !failed->count++)
			*failed = (struct failed_pokes){ 1, tid_of(tracee), i + 1, count,
							 address + done };
	}
	tracee->tampering.return_flags |= has_poked ? RETURN_POKED : 0;
	return has_poked;
}

static void delay(struct tracer *tracer, struct tracee *tracee, const struct injection_stop *stop)
{
	if (!stop->is_delayed)
		return;
	tracee->delayed_until = tracer->time + stop->delay;
	tracee->tampering.return_flags |= RETURN_DELAYED;
}

static bool is_due(const struct injection *injection, u64 ordinal)
{
	return ordinal >= injection->first && ordinal <= injection->last &&
	       (ordinal - injection->first) % injection->step == 0;
}

bool tamper_with_entry(struct tracer *tracer, struct tracee *tracee)
{
	const struct injections *injections = tracer->options->injections;
	const struct entry_record *call = &tracee->call;
	const struct injection *injection =
		injections ? injections->of[call->abi][call->slot] : NULL;
	struct tampering *tampering = &tracee->tampering;

	if (!injection)
		return false;
	tampering->counts = tampering->counts ?: allocate(ABI_COUNT, sizeof(*tampering->counts));
	if (!is_due(injection, ++tampering->counts[call->abi][call->slot]))
		return false;
	*tampering = (struct tampering){ tampering->counts, injection, .is_at_entry = true };
	delay(tracer, tracee, &injection->entry);
	return poke_arguments(tracer, tracee, injection->entry.pokes);
}

/* The register gets all 64 bits, which a 64-bit program sees also after a 32-bit call. */
static s64 recorded_result(const struct injection *injection, u32 abi)
{
	return injection->is_success && abi_is_32_bit(abi) ? (u32)injection->result
							   : injection->result;
}

/* Not before the delay: if tracing ends within that, the call must be the program's own. */
int tamper_on_resuming(struct tracee *tracee)
{
	const struct injection *injection = tracee->tampering.injection;

	if (!injection || !tracee->tampering.is_at_entry)
		return 0;
	tracee->tampering.is_at_entry = false;
	if (injection->replaces_call)
		replace_call(tid_of(tracee), injection->substitute[tracee->call.abi],
			     injection->result);
	return injection->signal;
}

u8 tamper_with_exit(struct tracer *tracer, struct tracee *tracee, s64 *result)
{
	struct tampering *tampering = &tracee->tampering;
	const struct injection *injection = tampering->injection;
	u8 actions = tracer->options->program->calls[tracee->call.abi][tracee->call.slot].actions;

	if (!injection)
		return 0;
	/* After an execve, the arguments point into a program that is gone. */
	if (!(actions & CALL_EXECS) || *result || injection->replaces_call)
		poke_arguments(tracer, tracee, injection->exit.pokes);
	if (injection->replaces_call) {
		/* A skipped call has normally kept the result that it got at its entry. */
		if (*result != injection->result)
			set_call_result(tid_of(tracee), injection->result);
		*result = recorded_result(injection, tracee->call.abi);
		tampering->return_flags |=
			RETURN_INJECTED | (injection->is_success ? RETURN_SUCCESS : 0);
	}
	if (tracee->is_shown)
		delay(tracer, tracee, &injection->exit);
	tampering->injection = NULL;
	return tampering->return_flags;
}
