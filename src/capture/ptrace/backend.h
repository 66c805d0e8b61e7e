/*
 * The ptrace back end. A process of its own traces the targets and writes the usual records into
 * one ring, so that the rest of a capture is the same. It is a process, not a thread, because a
 * seccomp filter cannot be removed: whatever becomes of spoor, it has to stay until the targets
 * have ended.
 */
#pragma once

#include "capture/bpf/kernel.h"

struct ptracer;

/* Gives `kernel` its ring, its counters and its doorbell. Keeps the pointers. */
struct ptracer *ptracer_new(struct kernel *kernel, const struct capture_options *options,
			    struct error *error);

/* Forks the tracer, and waits until it has all the targets. `command` may be NULL. */
bool ptracer_attach(struct ptracer *ptracer, struct command *command, const struct targets *targets,
		    struct error *error);

/* Once this returns, nothing more is written to the ring. */
void ptracer_detach(struct ptracer *ptracer);

/* Whether the tracer has died before its time. */
bool ptracer_has_died(struct ptracer *ptracer);

void ptracer_free(struct ptracer *ptracer);
