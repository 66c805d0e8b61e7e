#include "capture/bpf/perf_links.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "capture/bpf/closing.h"

void request_program(struct bpf_object *object, const char *name)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, name), true);
}

int program_descriptor(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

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

bool perf_links_attach(struct perf_links *links, int event, int program, u64 cookie)
{
	struct bpf_link_create_opts options;

	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	options.perf_event.bpf_cookie = cookie;
	return event >= 0 &&
	       perf_links_keep(links, descriptor_keep(bpf_link_create(program, event,
								      BPF_PERF_EVENT, &options)));
}

void perf_links_close(struct perf_links *links)
{
	close_side_by_side(links->descriptors, links->count, CLOSER_LIMIT);
	/* The kernel lets go of these one at a time. */
	while (links->event_count)
		close(links->events[--links->event_count]);
	free(links->descriptors);
	free(links->events);
	*links = (struct perf_links){ 0 };
}
