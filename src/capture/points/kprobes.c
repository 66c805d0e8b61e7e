#include "capture/points/kprobes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/perf_links.h"

#define PROGRAM "on_kprobe"
#define EVENT_TYPE_FILE "/sys/bus/event_source/devices/kprobe/type"
#define RETURN_PROBE 1
#define NAMED_LIMIT 200

/* The start of a newer kernel's struct bpf_link_info for a kprobe. */
struct kprobe_link_info {
	u64 unused[6];
	u64 missed;
};

struct kprobes {
	struct source source;
	struct point_engine *engine;
	struct kprobe *all;
	size_t count;
	struct perf_links links;
	int *return_links;
	size_t return_count;
	struct buffer refused; /* the first few names */
	size_t refused_count;
};

static struct kprobes *kprobes_of(struct source *source)
{
	return container_of(source, struct kprobes, source);
}

bool kernel_has_kprobes(void)
{
	return number_in_file(EVENT_TYPE_FILE);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct kprobes *kprobes = kprobes_of(source);

	for (size_t i = 0; i < kprobes->count; i++)
		kernel_request(kernel,
			       kprobes->all[i].target.function ? FUNCTION_PROGRAM : PROGRAM);
	return true;
}

/* As with a tracepoint, a disabled event on spoor itself makes the program run for every task. */
static bool attach_kprobe(struct kprobes *kprobes, const struct kprobe *kprobe, int program,
			  u32 type)
{
	struct perf_links *links = &kprobes->links;
	struct perf_event_attr attributes = {
		type,
		.config = kprobe->target.at_return ? RETURN_PROBE : 0,
		.disabled = true,
		.kprobe_func = kprobe->address ? 0 : (u64)kprobe->symbol,
		.probe_offset = kprobe->address ?: kprobe->offset,
	};

	if (!perf_links_attach(links, perf_links_open(links, attributes, 0, -1), program,
			       kernel_cookie(kprobe->site, kprobe->address)))
		return false;
	if (kprobe->target.at_return)
		APPEND(kprobes->return_links, kprobes->return_count,
		       links->descriptors[links->count - 1]);
	return true;
}

/* The entry comes first, so that no return is seen without it. */
static bool attach_with_entry(struct kprobes *kprobes, const struct kprobe *kprobe, int program,
			      u32 type)
{
	struct kprobe entry = *kprobe;

	entry.target.at_return = false;
	entry.site = kprobe->entry_site;
	return (!entry.site || attach_kprobe(kprobes, &entry, program, type)) &&
	       attach_kprobe(kprobes, kprobe, program, type);
}

static bool attach_program(struct kprobes *kprobes, const struct kernel *kernel,
			   const struct kprobe *kprobe)
{
	int program = function_program_load(kernel->hooks, kprobe->target);

	if (!perf_links_keep(&kprobes->links, program))
		return false;
	point_engine_watch(kprobes->engine, program);
	return perf_links_keep(
		&kprobes->links,
		function_program_attach(program, kprobe->target,
					kernel_cookie(kprobe->site, kprobe->address)));
}

static bool fail_to_attach(const struct kprobe *kprobe, int code, struct error *error)
{
	const char *reason =
		code == EILSEQ ? "no instruction starts there; choose another offset"
		: code == EACCES && !kprobe->target.function ? perf_permission_remedy()
		: code == EACCES || code == EPERM
			? "that takes root (sudo), and a kernel that is not locked down"
		: code == EMFILE
			? "too many descriptors; probe less, or raise the limit (ulimit -n)"
		: code == EINVAL
			? kprobe->offset
				  ? "it keeps probes off that instruction; try the next line"
				  : "it keeps probes out of that code; try a function that calls it"
			: strerror(code);

	return FAIL(error, "the kernel refuses a probe at %s+%llu: %s", kprobe->symbol,
		    kprobe->offset, reason);
}

/* The kernel runs the newest of the probes at an address first. */
static int last_to_fire_first(const void *left, const void *right)
{
	const struct kprobe *a = left, *b = right;

	return (b->order > a->order) - (b->order < a->order) ?: (int)(a->request - b->request) ?: (int)(a->site - b->site);
}

static bool arm(struct source *source, struct kernel *kernel, struct error *error)
{
	struct kprobes *kprobes = kprobes_of(source);
	const struct kprobe *end = kprobes->all + kprobes->count;
	int program = kernel_program(kernel, PROGRAM);
	u32 type = number_in_file(EVENT_TYPE_FILE);
	SCOPED_MEMORY size_t *unrefused =
		allocate(kprobes->count ? end[-1].request + 1 : 1, sizeof(size_t));

	for (const struct kprobe *next = kprobes->all; next < end; next++)
		unrefused[next->request]++;
	if (kprobes->count)
		qsort(kprobes->all, kprobes->count, sizeof(*kprobes->all), last_to_fire_first);
	for (const struct kprobe *next = kprobes->all; next < end; next++) {
		if (next->target.function ? attach_program(kprobes, kernel, next)
					  : attach_with_entry(kprobes, next, program, type))
			continue;
		if (!--unrefused[next->request] || errno == EMFILE)
			return fail_to_attach(next, errno, error);
		if (++kprobes->refused_count && kprobes->refused.size < NAMED_LIMIT) {
			buffer_printf(&kprobes->refused, "%s%s+%llu",
				      kprobes->refused.size ? ", " : "", next->symbol,
				      next->offset);
		}
	}
	if (program >= 0)
		point_engine_watch(kprobes->engine, program);
	return true;
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct kprobes *kprobes = kprobes_of(source);
	SCOPED_BUFFER struct buffer text = { 0 };
	u64 missed = 0;

	for (size_t i = 0; i < kprobes->return_count; i++) {
		struct kprobe_link_info info = { 0 };
		u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(kprobes->return_links[i], &info, &size))
			missed += info.missed;
	}

	if (kprobes->refused_count)
		buffer_printf(
			&text,
			"the kernel refused probes at %zu places, so their hits are missing: %s%s%s",
			kprobes->refused_count, buffer_text(&kprobes->refused),
			kprobes->refused.size < NAMED_LIMIT ? "" : ", ...", missed ? "; and " : "");
	if (missed)
		buffer_printf(
			&text,
			"the kernel missed %llu returns, as too many calls were under way at once; probe fewer functions",
			missed);
	return !text.size || FAIL(error, "%s", buffer_text(&text));
}

static void free_kprobes(struct source *source)
{
	struct kprobes *kprobes = kprobes_of(source);

	perf_links_close(&kprobes->links);
	for (size_t i = 0; i < kprobes->count; i++) {
		free((char *)kprobes->all[i].symbol);
		free((char *)kprobes->all[i].target.module);
	}
	buffer_free(&kprobes->refused);
	free(kprobes->return_links);
	free(kprobes->all);
	free(kprobes);
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, .arm = arm };
static const struct drainer_steps drainer_steps = { .check = check };

struct source *kprobes_new(struct point_engine *engine)
{
	struct kprobes *kprobes = allocate(1, sizeof(*kprobes));

	kprobes->source = (struct source){ &bpf_steps, .drainer = &drainer_steps, free_kprobes };
	kprobes->engine = engine;
	return &kprobes->source;
}

void kprobes_add(struct source *source, struct kprobe kprobe)
{
	struct kprobes *kprobes = kprobes_of(source);

	kprobe.symbol = copy_string(kprobe.symbol);
	kprobe.target.module = copy_string(kprobe.target.module);
	APPEND(kprobes->all, kprobes->count, kprobe);
}
