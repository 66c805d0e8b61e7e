#include "capture/bpf/backstop.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/bpf/janitor.h"
#include "capture/points/tracefs.h"

u64 backstop_tracepoint(const char *name)
{
	char *path = format_string("events/raw_syscalls/%s/id", name);
	struct buffer text = { 0 };
	struct error unused;
	int tracefs = tracefs_open(&unused);
	u64 id = tracefs >= 0 && tracefs_read(tracefs, path, &text) ? strtoull(text.bytes, NULL, 10)
								    : 0;

	if (tracefs >= 0)
		close(tracefs);
	buffer_free(&text);
	free(path);
	return id;
}

/* A disabled event on spoor itself makes the program run for every task. */
bool backstop_attach(struct backstop *backstop)
{
	struct perf_event_attr attributes = { PERF_TYPE_TRACEPOINT, .config = backstop->tracepoint,
					      .disabled = true };

	return perf_links_attach(&backstop->links,
				 perf_links_open(&backstop->links, attributes, 0, -1),
				 backstop->program, 0);
}

void backstops_release(struct backstop *backstops, size_t count)
{
	struct janitor janitor = { 0 };

	for (struct backstop *next = backstops; next < backstops + count; next++) {
		/* A link holds its event. */
		for (size_t i = 0; i < next->links.count; i++) {
			if (janitor.pid > 0 || janitor_start(&janitor, NULL))
				janitor_hand_over(&janitor, next->links.descriptors[i], NULL);
		}
		perf_links_close(&next->links);
	}
	janitor_dismiss(&janitor);
}
