#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/bpf/perf_links.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/uprobes/uprobes_state.h"

#define JUMP_LIMIT 16384
#define PROBED_FILE_LIMIT 4096
#define LATE_SITE_LIMIT 65536

static struct uprobes *uprobes_of(struct source *source)
{
	return container_of(source, struct uprobes, source);
}

void uprobes_note_miss(struct uprobes *uprobes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!uprobes->miss_count)
		format_shortened(uprobes->first_miss.message, sizeof(uprobes->first_miss.message),
				 format, arguments);
	va_end(arguments);
	__atomic_add_fetch(&uprobes->miss_count, 1, __ATOMIC_RELEASE);
}

void uprobes_take_time(struct uprobes *uprobes)
{
	images_take_time(uprobes->images);
}

void uprobes_add(struct uprobes *uprobes, struct probed_file *file, const struct uprobe *probe)
{
	struct uprobe_set *set = NULL;

	for (size_t i = 0; i < uprobes->set_count; i++) {
		if (uprobes->sets[i]->file == file && !uprobes->sets[i]->is_armed)
			set = uprobes->sets[i];
	}
	if (!set) {
		set = allocate(1, sizeof(*set));
		set->file = file;
		APPEND(uprobes->sets, uprobes->set_count, set);
	}
	APPEND(set->items, set->count, *probe);
}

/*
 * At one instruction, an entry comes before a return, and otherwise they come as they were added.
 */
static void order_for_firing(struct uprobe_set *set)
{
	struct uprobe *ordered = allocate(set->count, sizeof(*ordered));
	size_t count = 0;

	for (int returns = 1; returns >= 0; returns--) {
		for (size_t i = set->count; i--;) {
			if ((set->items[i].cookie.kind == UPROBE_RETURN) == returns)
				ordered[count++] = set->items[i];
		}
	}
	free(set->items);
	set->items = ordered;
}

/* The kernel wants all probes on one instruction to name the same semaphore. */
static void share_semaphores(struct uprobe_set *set, const struct uprobe_set *other)
{
	if (set->file != other->file)
		return;
	for (const struct uprobe *probe = other->items; probe < other->items + other->count;
	     probe++) {
		for (size_t i = 0; probe->semaphore && i < set->count; i++) {
			if (set->items[i].offset == probe->offset)
				set->items[i].semaphore = probe->semaphore;
		}
	}
}

/* A second pass takes the threads that began meanwhile, from those that were not armed yet. */
static bool arm_in_targets(struct uprobes *uprobes, const struct uprobe_set *set,
			   struct error *error)
{
	struct uprobe_arming *arming = uprobes->arming;
	struct hash_map done = { 0 };
	bool ok = true;

	if (uprobes->kernel->settings.scope == SCOPE_ALL)
		return arming->arm(arming, set, &(pid_t){ EVERY_PROCESS }, 1, error);
	for (int pass = 0; ok && pass < 2; pass++) {
		size_t listed, count = 0;
		pid_t *tids = images_target_threads(uprobes->images, &listed);

		for (size_t i = 0; i < listed; i++) {
			if (hash_map_find(&done, tids[i]))
				continue;
			hash_map_put(&done, tids[i], uprobes);
			tids[count++] = tids[i];
		}
		ok = arming->arm(arming, set, tids, count, error);
		free(tids);
	}
	hash_map_free(&done);
	return ok;
}

static bool arm_set(struct uprobes *uprobes, struct uprobe_set *set, struct error *error)
{
	if (set->count > FEW_SITES)
		uprobes_take_time(uprobes);
	set->is_armed = true;
	order_for_firing(set);
	for (size_t i = 0; i < uprobes->set_count; i++)
		share_semaphores(set, uprobes->sets[i]);
	uprobes->armed_at = clock_now();
	choose_notices(uprobes);

	bool ok = arm_in_targets(uprobes, set, error);

	uprobes->armed_at = clock_now();
	set->file->armed_at = set->file->armed_at ?: uprobes->armed_at;
	uprobes->due_survey = MAX(uprobes->due_survey, SURVEY_ODD_CODE);
	return ok;
}

static struct uprobe_set *next_to_arm(const struct uprobes *uprobes, u32 first_file)
{
	struct uprobe_set *next = NULL;

	for (size_t i = 0; i < uprobes->set_count; i++) {
		struct uprobe_set *set = uprobes->sets[i];

		if (!set->is_armed && !set->file->is_retiring && set->file->number >= first_file &&
		    (!next || set->file->number < next->file->number))
			next = set;
	}
	return next;
}

/*
 * The kernel will put the breakpoints into mappings as data too. So those that are made from now on
 * wait for the watcher, and those that are being read get a moment to end.
 */
bool arm_new_sets(struct uprobes *uprobes, struct error *error)
{
	struct image_control *control = images_control(uprobes->images);
	struct uprobe_set **sets = NULL;
	size_t count = 0;
	bool ok = true;

	for (struct uprobe_set *set = next_to_arm(uprobes, 0); set;
	     set = next_to_arm(uprobes, set->file->number + 1)) {
		if (clear_way_for(uprobes, set->file))
			APPEND(sets, count, set);
	}
	if (!count)
		return true;
	__atomic_store_n(&control->is_arming, true, __ATOMIC_SEQ_CST);
	for (size_t i = 0; i < count; i++) {
		if (!announce_set(uprobes, sets[i], error)) {
			sets[i]->is_armed = true;
			ok = false;
		}
	}

	size_t pid_count;
	pid_t *pids = images_target_processes(uprobes->images, &pid_count);

	await_data_readers(uprobes, pids, pid_count, sets, count);
	free(pids);
	for (size_t i = 0; i < count; i++)
		ok &= sets[i]->is_armed || arm_set(uprobes, sets[i], error);
	__atomic_store_n(&control->is_arming, false, __ATOMIC_SEQ_CST);
	if (control->has_data_mappings)
		survey_targets(uprobes);
	free(sets);
	return ok;
}

static void size_map(struct bpf_object *object, const char *name, u32 size)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, name), size);
}

static size_t count_sites(const struct uprobes *uprobes)
{
	size_t sites = 0;

	for (size_t i = 0; i < uprobes->set_count; i++)
		sites += uprobes->sets[i]->count;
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

static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);

	uprobes->follows_children =
		settings->scope == SCOPE_CGROUP ||
		(settings->scope == SCOPE_THREADS && settings->follow == FOLLOW_ALL);
	uprobes->uses_links = links_will_do(uprobes, settings);
	uprobes->arming = uprobes->uses_links ? uprobe_links_new(uprobes->follows_children)
					      : uprobe_events_new(uprobes->follows_children, error);
	request_program(object, "on_uprobe");
	if (uprobes->uses_links)
		bpf_program__set_expected_attach_type(
			bpf_object__find_program_by_name(object, "on_uprobe"), ATTACH_UPROBE_MULTI);
	/* Events have one lock for the whole machine, and older kernels lock a probe while it runs.
	 */
	images_allow_pause(uprobes->images, !uprobes->uses_links || !settings->may_fault);
	guard_configure(object, types, settings);
	size_map(object, "probed_ranges", PROBED_FILE_LIMIT);
	size_map(object, "taken_jumps", JUMP_LIMIT);
	size_map(object, "known_callers", JUMP_LIMIT);
	return uprobes->arming;
}

static bool cannot_start_guard(struct error *error)
{
	return FAIL(error, "cannot start a process: %s; raise the limit (ulimit)", strerror(errno));
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);

	uprobes->kernel = kernel;
	uprobes->has_only_command = targets->scope == SCOPE_THREADS && !targets->pid_count;
	uprobes->arming->program = program_descriptor(kernel->object, "on_uprobe");
	uprobes->probed_ranges = bpf_object__find_map_fd_by_name(kernel->object, "probed_ranges");
	uprobes->sites = site_table_new(2 * count_sites(uprobes) + LATE_SITE_LIMIT);
	identify_probed_files(uprobes);
	if (uprobes->uses_links && uprobes->follows_children)
		images_expect_many_holds(uprobes->images);
	return (uprobes->sites &&
		guard_start(&uprobes->guard, kernel, uprobes->images, uprobes->sites)) ||
	       cannot_start_guard(error);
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

	if (!uprobes->finder->ready(uprobes->finder, error) ||
	    !(prepare_guard(uprobes) || cannot_start_guard(error)) || !arm_new_sets(uprobes, error))
		return false;
	/* A command that waits has not forked meanwhile, and has mapped nothing of its own. */
	if (uprobes->has_only_command) {
		uprobes->armed_at = 0;
		uprobes->due_survey = SURVEY_NOTHING;
	} else {
		survey_targets(uprobes);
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
	guard_dismiss(&uprobes->guard);
}

static void describe_misses(const struct uprobes *uprobes, struct buffer *text)
{
	const struct channel_state *channels = images_control(uprobes->images)->channels;
	u64 misses = __atomic_load_n(&uprobes->miss_count, __ATOMIC_ACQUIRE);
	u64 lost = channels[CHANNEL_WATCHER].lost + channels[CHANNEL_GUARD].lost;
	u64 others = misses + lost - 1;

	if (!misses && !lost)
		return;
	buffer_printf(text, "probes may have missed hits: %s",
		      misses ? uprobes->first_miss.message
			     : "a thread went on before spoor had armed its probes");
	if (others)
		buffer_printf(text, " (and %llu more such time%s)", others, others == 1 ? "" : "s");
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);
	struct buffer text = { 0 };

	source->failed = last && !uprobes->finder->check(uprobes->finder, error);
	if (source->failed)
		return false;
	describe_misses(uprobes, &text);
	if (__atomic_load_n(&uprobes->has_harmed, __ATOMIC_ACQUIRE))
		buffer_printf(&text, "%s%s", text.size ? "; and " : "",
			      uprobes->first_harm.message);

	bool ok = !text.size || FAIL(error, "%s", buffer_text(&text));

	buffer_free(&text);
	return ok;
}

static void free_source(struct source *source)
{
	struct uprobes *uprobes = uprobes_of(source);

	stop(source);
	if (uprobes->arming)
		uprobes->arming->free(uprobes->arming);
	for (size_t i = 0; i < uprobes->set_count; i++) {
		free(uprobes->sets[i]->items);
		free(uprobes->sets[i]);
	}
	for (size_t i = 0; i < uprobes->file_count; i++)
		free_probed_file(uprobes->files[i]);
	uprobes->finder->free(uprobes->finder);
	site_table_free(uprobes->sites);
	free(uprobes->relatives);
	free(uprobes->files);
	free(uprobes->sets);
	free(uprobes);
}

struct uprobes *uprobes_new(struct uprobe_finder *finder, struct images *images, const pid_t *pids,
			    size_t pid_count)
{
	struct uprobes *uprobes = allocate(1, sizeof(*uprobes));
	struct proc_status status;

	uprobes->source = (struct source){ .variant = VARIANT_FULL,
					   .configure = configure,
					   .start = start,
					   .leave = stop,
					   .stop = stop,
					   .check = check,
					   .free = free_source };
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
