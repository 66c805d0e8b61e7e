/* Why the kernel refuses BPF or perf events, and what the user can do about it. */
#pragma once

#include "base/error.h"

/* Both are phrases for a message. The cause is NULL if there is no obstacle. */
struct obstacle {
	const char *cause;
	const char *remedy;
};

/* What keeps even a small program from loading. */
struct obstacle bpf_obstacle(void);

struct obstacle btf_obstacle(void);

/* Why programs did not load with this errno. It finds none in a mere lack of resources. */
struct obstacle bpf_load_obstacle(int code);

/* Explains the refusal in errno, of the kernel or of libbpf, and leaves errno. Returns false. */
bool bpf_refused(struct error *error, const char *action);

/* Why perf_event_open() failed with EACCES or EPERM, as a remedy. */
const char *perf_permission_remedy(void);
