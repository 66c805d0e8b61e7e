#include "capture/ptrace/call_filter.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/tracee.h"
#include "capture/ptrace/steps.h"

#define ADD(code, ...) \
	buffer_add(code, &(struct sock_filter)__VA_ARGS__, sizeof(struct sock_filter))

bool call_is_wanted(const struct capture_options *options, u32 abi, u32 slot)
{
	FOR_EACH_SOURCE (source, options, ptrace, wants_call) {
		if (source->ptrace->wants_call(source, abi, slot))
			return true;
	}
	return options->program->calls[abi][slot].actions & CALL_SELECTED;
}

static bool number_is_wanted(const struct capture_options *options, u32 abi, u32 number)
{
	u32 first = first_subcall_slot(abi, number);

	for (u32 slot = first; first && slot < first + SUBCALL_SLOTS; slot++) {
		if (call_is_wanted(options, abi, slot))
			return true;
	}
	return call_is_wanted(options, abi, number);
}

static u32 verdict(bool wanted)
{
	return wanted ? SECCOMP_RET_TRACE | FILTER_TAG : SECCOMP_RET_ALLOW;
}

/* A test for each run of numbers with one verdict. Returns true if any call is let through. */
static bool add_abi(struct buffer *code, const struct capture_options *options, u32 abi)
{
	bool wanted = number_is_wanted(options, abi, 0), narrows = !wanted;

	ADD(code, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)));
	ADD(code, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, audit_architecture(abi), 1, 0));
	ADD(code, BPF_STMT(BPF_JMP | BPF_JA, 0));

	size_t start = code->size;

	ADD(code, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)));
	for (u32 number = 1; number < SYSCALL_SLOTS; number++) {
		if (number_is_wanted(options, abi, number) == wanted)
			continue;
		ADD(code, BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, number, 1, 0));
		ADD(code, BPF_STMT(BPF_RET | BPF_K, verdict(wanted)));
		wanted = !wanted;
		narrows = true;
	}
	ADD(code, BPF_STMT(BPF_RET | BPF_K, verdict(wanted)));
	((struct sock_filter *)(code->bytes + start))[-1].k =
		(code->size - start) / sizeof(struct sock_filter);
	return narrows;
}

bool filter_calls(const struct capture_options *options, struct command *command)
{
	struct buffer code = { 0 };
	bool narrows = false;

	/* A thread cannot be given a signal at the filter's kind of stop. */
	if (!command_allows_filter(command) ||
	    (options->injections && options->injections->has_signals) ||
	    syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(u32){ SECCOMP_RET_TRACE }))
		return false;
	for (u32 abi = ABI_NATIVE; abi <= ABI_COMPAT; abi++)
		narrows |= add_abi(&code, options, abi);
	ADD(&code, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
	if (narrows)
		command_set_filter(command, (const struct sock_filter *)code.bytes,
				   code.size / sizeof(struct sock_filter));
	buffer_free(&code);
	return narrows;
}
