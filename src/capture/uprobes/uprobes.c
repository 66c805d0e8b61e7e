#include <bpf/libbpf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "capture/images/images_state.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"
#include "capture/uprobes/uprobes_state.h"

#define JUMP_LIMIT 16384
#define PROBED_FILE_LIMIT 4096
#define LATE_SITE_LIMIT 65536

static struct uprobes *uprobes_of(struct source *source)
{
	return container_of(source, struct uprobes, source);
}

void uprobes_take_time(struct uprobes *uprobes)
{
	images_lower_priority(uprobes->images);
}

static size_t count_sites(const struct uprobes *uprobes)
{
	size_t sites = 0;

	/* Nothing is armed yet, so a file has at most one set. */
	for (size_t i = 0; i < uprobes->file_count; i++)
		sites += uprobes->files[i]->set_count ? uprobes->files[i]->sets[0]->count : 0;
	return sites;
}

/* Links can follow children only by holding each one, which pays when events would be many. */
static bool links_will_do(const struct uprobes *uprobes, const struct settings *settings)
{
	if (uprobes->follows_children && (count_sites(uprobes) <= FEW_SITES ||
					  !settings->may_fault || settings->scope != SCOPE_THREADS))
		return false;
	return !uprobes->has_exited_leader && uprobe_links_work();
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);
	const struct settings *settings = &kernel->settings;

	uprobes->follows_children =
		settings->scope == SCOPE_CGROUP ||
		(settings->scope == SCOPE_THREADS && settings->follow == FOLLOW_ALL);
	uprobes->uses_links = links_will_do(uprobes, settings);
	uprobes->arming = uprobes->uses_links ? uprobe_links_new(uprobes->follows_children)
					      : uprobe_events_new(uprobes->follows_children, error);
	kernel_request(kernel, "on_uprobe");
	if (uprobes->uses_links)
		bpf_program__set_expected_attach_type(
			bpf_object__find_program_by_name(kernel->object, "on_uprobe"),
			ATTACH_UPROBE_MULTI);
	/* Events have one lock for the machine, and older kernels lock a probe while it runs. */
	images_allow_pause(uprobes->images, !uprobes->uses_links || !settings->may_fault);
	guard_configure(kernel);
	kernel_size_map(kernel, "probed_ranges", PROBED_FILE_LIMIT);
	kernel_size_map(kernel, "taken_jumps", JUMP_LIMIT);
	kernel_size_map(kernel, "known_callers", JUMP_LIMIT);
	return uprobes->arming;
}

static bool start(struct source *source, struct kernel *kernel, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);

	uprobes->kernel = kernel;
	uprobes->targets = &kernel->backend.targets;
	uprobes->arming->program = kernel_program(kernel, "on_uprobe");
	uprobes->sites = site_table_new(2 * count_sites(uprobes) + LATE_SITE_LIMIT);
	identify_probed_files(uprobes);
	if (uprobes->uses_links && uprobes->follows_children)
		images_expect_many_holds(uprobes->images);
	return (uprobes->sites &&
		guard_start(&uprobes->guard, kernel, uprobes->images, uprobes->sites)) ||
	       lacks_resources(error, "start a process");
}

static void file_found(struct image_subscriber *subscriber, const struct image *image, int fd)
{
	struct uprobes *uprobes = container_of(subscriber, struct uprobes, subscriber);

	check_for_overwriting(uprobes, fd);
	uprobes->finder->file_found(uprobes->finder, image, fd);
	drop_files_without_probes(uprobes);
}

static bool ready(struct image_subscriber *subscriber, struct error *error)
{
	struct uprobes *uprobes = container_of(subscriber, struct uprobes, subscriber);

	if (!uprobes->finder->ready(uprobes->finder, error) || !prepare_guard(uprobes, error) ||
	    !arm_new_sets(uprobes, error))
		return false;
	/* A command that waits has not forked meanwhile, and has mapped nothing of its own. */
	if (uprobes->targets->scope == SCOPE_THREADS && !uprobes->targets->pid_count) {
		uprobes->armed_at = 0;
		uprobes->due_check = CHECK_NOTHING;
	} else {
		check_all_mappings(uprobes);
	}
	choose_notices(uprobes);
	uprobes->begun_at = clock_now();
	return true;
}

/* The watcher has ended, as capture/images comes first among the sources. */
static void stop(struct source *source)
{
	struct uprobes *uprobes = uprobes_of(source);

	if (uprobes->arming)
		uprobes->arming->disarm(uprobes->arming);
	take_guard_reports(uprobes);
	guard_stop(&uprobes->guard);
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);

	source->has_warned = false;
	source->failed = last && !uprobes->finder->check(uprobes->finder, error);
	return !source->failed && check_misses(uprobes, error);
}

static void free_source(struct source *source)
{
	struct uprobes *uprobes = uprobes_of(source);

	stop(source);
	if (uprobes->arming)
		uprobes->arming->free(uprobes->arming);
	for (size_t i = 0; i < uprobes->file_count; i++)
		free_probed_file(uprobes->files[i]);
	uprobes->finder->free(uprobes->finder);
	site_table_free(uprobes->sites);
	free(uprobes->relatives);
	free(uprobes->files);
	free(uprobes);
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, start, .leave = stop };
static const struct drainer_steps drainer_steps = { .stop = stop, check };

struct uprobes *uprobes_new(struct uprobe_finder *finder, struct images *images, const pid_t *pids,
			    size_t pid_count)
{
	struct uprobes *uprobes = allocate(1, sizeof(*uprobes));
	struct proc_status status;

	uprobes->source = (struct source){ &bpf_steps, .drainer = &drainer_steps, free_source };
	uprobes->subscriber = (struct image_subscriber){ .file_found = file_found,
							 .ready = ready,
							 .noticed = answer_uprobe_notice,
							 .idle = tidy_uprobes };
	uprobes->finder = finder;
	uprobes->images = images;
	images_subscribe(images, &uprobes->subscriber);
	for (size_t i = 0; i < pid_count; i++)
		uprobes->has_exited_leader |=
			proc_status(proc_process_of(pids[i]), &status) && status.exiting;
	return uprobes;
}

struct source *uprobes_source(struct uprobes *uprobes)
{
	return &uprobes->source;
}
