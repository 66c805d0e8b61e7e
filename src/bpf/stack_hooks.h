/* Takes the hints of stack/frame_hints.h. */
#pragma once

#include "bpf/call_hooks.h"

/*
 * Run by spoor. Were it preempted in the system call that updates a map, the kernel would skip
 * page faults, samples and tracepoints on that CPU until it ran again.
 */
SEC("?raw_tp")
int keep_hint(const struct given_hint *context)
{
	struct given_hint given;

	bpf_probe_read_kernel(&given, sizeof(given), context);
	return bpf_map_update_elem(&frame_hints, &given.key, &given.hint, BPF_ANY);
}
