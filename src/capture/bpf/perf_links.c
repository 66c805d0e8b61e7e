#include "capture/bpf/perf_links.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "capture/bpf/programs.h"
#include "capture/process/own_tasks.h"

bool perf_links_keep(struct perf_links *links, int descriptor)
{
	if (descriptor < 0)
		return false;
	APPEND(links->descriptors, links->count, descriptor);
	return true;
}

int perf_links_open(struct perf_links *links, struct perf_event_attr attributes, pid_t tid, int cpu)
{
	attributes.size = sizeof(attributes);

	int event =
		(int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (event >= 0)
		APPEND(links->events, links->event_count, event);
	return event;
}

int perf_links_open_tracepoint(struct perf_links *links, u64 id)
{
	struct perf_event_attr attributes = { PERF_TYPE_TRACEPOINT, .config = id,
					      .disabled = true };

	return perf_links_open(links, attributes, 0, -1);
}

bool perf_links_attach(struct perf_links *links, int event, int program, u64 cookie)
{
	return event >= 0 &&
	       perf_links_keep(links, descriptor_keep(link_program(program, event, BPF_PERF_EVENT,
								   cookie)));
}

void perf_links_close(struct perf_links *links)
{
	close_in_parallel(links->descriptors, links->count, links->count);
	/* The kernel lets go of these one at a time. */
	while (links->event_count)
		close(links->events[--links->event_count]);
	free(links->descriptors);
	free(links->events);
	*links = (struct perf_links){ 0 };
}
