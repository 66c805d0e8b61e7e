#include "capture/bpf/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/bpf/copy_keeper.h"
#include "capture/bpf/copy_plan.h"
#include "capture/clock.h"
#include "capture/process/cleaner.h"
#include "capture/process/own_tasks.h"

#define LOADING_THREAD_LIMIT 4

/* A thread that is preempted between two copies counts as skipped until it goes on. */
#define PREEMPTED_THREAD_LIMIT 1000
#define SETTLING_TIME (500 * NS_PER_MS)
#define SETTLING_PAUSE_US 1000

static const char *const taken_kinds[] = { HOOK_SECTION, BACKSTOP_SECTION, "function", "iterator" };

/* libbpf loads these kinds itself. */
static const struct {
	const char *section;
	enum bpf_prog_type type;
} other_kinds[] = {
	{ "perf_event", BPF_PROG_TYPE_PERF_EVENT }, { "tracepoint", BPF_PROG_TYPE_TRACEPOINT },
	{ "kprobe", BPF_PROG_TYPE_KPROBE },	    { "raw_tp", BPF_PROG_TYPE_RAW_TRACEPOINT },
	{ "uprobe.s", BPF_PROG_TYPE_KPROBE },
};

struct hook {
	const char *tracepoint;
	struct backstop *backstop; /* if it is one, and not a hook */
	struct instructions code;
	struct bpf_prog_load_opts options;
	struct hook_links links;
	int load_errno;
};

struct hooks {
	struct kernel *kernel;
	struct hook *all;
	size_t count;
	struct hook function;
	struct hook sleepers;
	int handlers[ARRAY_SIZE(taken_kinds) + ARRAY_SIZE(other_kinds)];
	struct copy_plan plan;
	struct copy_keeper keeper;
	bool is_detached;
};

static int bind_other_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			      long cookie)
{
	if (strstr(bpf_program__section_name(program), ".s"))
		options->prog_flags |= BPF_F_SLEEPABLE;
	kernel_types_bind(&((struct hooks *)cookie)->kernel->types,
			  (struct bpf_insn *)bpf_program__insns(program),
			  bpf_program__insn_cnt(program), options->prog_flags & BPF_F_SLEEPABLE);
	return 0;
}

static bool is_on_entry(const struct hook *hook)
{
	return !strcmp(hook->tracepoint, "sys_enter");
}

static int take_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			long cookie)
{
	struct hooks *hooks = (struct hooks *)cookie;
	size_t size = bpf_program__insn_cnt(program);
	struct bpf_insn *code = allocate(size, sizeof(*code));
	struct hook hook = { .code = { code, size },
			     .links = { bpf_program__name(program), -EBADF,
					.flags = options->prog_flags } };

	/* The members from the log on are not wanted, and an older libbpf may have fewer. */
	memcpy(&hook.options, options, offsetof(struct bpf_prog_load_opts, log_level));
	memcpy(code, bpf_program__insns(program), size * sizeof(*code));
	kernel_types_bind(&hooks->kernel->types, code, size, options->prog_flags & BPF_F_SLEEPABLE);
	if (!strcmp(hook.links.name, FUNCTION_PROGRAM)) {
		hooks->function = hook;
	} else if (!strcmp(hook.links.name, SLEEPER_PROGRAM)) {
		hooks->sleepers = hook;
	} else if (!strcmp(hook.links.name, COPY_PROGRAM)) {
		hooks->plan.code.code = hook.code;
	} else {
		hook.tracepoint = strchr(bpf_program__section_name(program), '/') + 1;
		if (!tracepoint_of(program))
			hook.backstop = &hooks->plan.backstops[is_on_entry(&hook) ? HOOK_CALL_ENTRY
										  : HOOK_CALL_EXIT];
		APPEND(hooks->all, hooks->count, hook);
	}
	options->prog_flags = options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, (struct bpf_insn *)empty_program.all,
				      empty_program.count);
}

struct hooks *hooks_new(struct kernel *kernel)
{
	struct hooks *hooks = allocate(1, sizeof(*hooks));
	struct libbpf_prog_handler_opts options = { .sz = OPTIONS_SIZE(libbpf_prog_handler_opts),
						    .cookie = (long)hooks,
						    .prog_prepare_load_fn = take_program };
	int *handler = hooks->handlers;

	for (size_t i = 0; i < ARRAY_SIZE(taken_kinds); i++)
		*handler++ = libbpf_register_prog_handler(
			taken_kinds[i], BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	options.prog_prepare_load_fn = bind_other_program;
	for (size_t i = 0; i < ARRAY_SIZE(other_kinds); i++)
		*handler++ = libbpf_register_prog_handler(other_kinds[i].section,
							  other_kinds[i].type, 0, &options);
	hooks->kernel = kernel;
	hooks->sleepers.links.program = -1;
	return hooks;
}

void hooks_free(struct hooks *hooks)
{
	if (!hooks)
		return;
	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		hook_links_free(&hook->links);
		free((void *)hook->code.all);
	}
	for (size_t i = ARRAY_SIZE(hooks->handlers); i--;)
		libbpf_unregister_prog_handler(hooks->handlers[i]);
	free((void *)hooks->plan.code.code.all);
	free((void *)hooks->function.code.all);
	free((void *)hooks->sleepers.code.all);
	release_fd(&hooks->sleepers.links.program);
	free(hooks->all);
	free(hooks);
}

void hooks_configure(struct hooks *hooks)
{
	copy_plan_make(&hooks->plan, hooks->kernel);
}

static void find_tracepoint(struct hook *hook, const struct kernel_types *types)
{
	hook->options.attach_btf_id = kernel_types_tracepoint(types, hook->tracepoint);
	if (!hook->options.attach_btf_id && !strcmp(hook->tracepoint, "io_uring_submit_req"))
		hook->options.attach_btf_id = kernel_types_tracepoint(types, "io_uring_submit_sqe");
	hook->options.expected_attach_type = BPF_TRACE_RAW_TP;
	hook->links.tracepoint = hook->options.attach_btf_id;
}

static void load_hook(const void *by_size, size_t index)
{
	struct hook *hook = ((struct hook *const *)by_size)[index];

	hook->links.program =
		load_program(hook->backstop ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_TRACING,
			     hook->links.name, hook->code, hook->options);
	hook->load_errno = hook->links.program < 0 || !hook_links_load(&hook->links) ? errno : 0;
	if (hook->backstop)
		hook->backstop->program = hook->links.program;
}

static int largest_first(const void *a, const void *b)
{
	return (int)(*(struct hook *const *)b)->code.count -
	       (int)(*(struct hook *const *)a)->code.count;
}

bool hooks_load(struct hooks *hooks, struct copy_state *states)
{
	struct bpf_object *object = hooks->kernel->object;
	struct hook **by_size = allocate(hooks->count, sizeof(struct hook *));
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct bpf_program *placeholder;

	hooks->plan.code.map = kernel_map(hooks->kernel, "copied_hook");
	for (size_t i = 0; i < hooks->count; i++) {
		struct hook *hook = by_size[i] = &hooks->all[i];

		if (!hook->backstop)
			find_tracepoint(hook, &hooks->kernel->types);
		copy_plan_apply(&hooks->plan, object, states, &hook->links);
		if (hook->links.state)
			hooks->keeper.hooks[hooks->keeper.count++] = &hook->links;
	}
	qsort(by_size, hooks->count, sizeof(struct hook *), largest_first);
	run_in_parallel(hooks->count, MIN(cpus, LOADING_THREAD_LIMIT), load_hook, by_size);
	free(by_size);
	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		errno = hook->load_errno;
		if (hook->load_errno)
			return false;
	}
	/* Not before, as this frees the line information that the hooks share with them. */
	bpf_object__for_each_program (placeholder, object) {
		if (tracepoint_of(placeholder))
			bpf_program__unload(placeholder);
	}
	return true;
}

/* The entry hook goes last, so that no call is recorded whose end would be missed. */
bool hooks_attach(struct hooks *hooks)
{
	for (int entries = 0; entries < 2; entries++) {
		for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
			if (entries == is_on_entry(hook) && !hook->backstop &&
			    !hook_links_attach(&hook->links))
				return false;
		}
	}
	for (size_t i = 0; i < hooks->count; i++)
		hook_links_begin(&hooks->all[i].links);
	return copy_keeper_start(&hooks->keeper, kernel_map(hooks->kernel, "copy_doorbell"));
}

int hooks_load_function(const struct hooks *hooks, enum bpf_attach_type type, u32 function,
			int module_types)
{
	struct bpf_prog_load_opts options = hooks->function.options;

	options.expected_attach_type = type;
	options.attach_btf_id = function;
	options.attach_btf_obj_fd = module_types;
	return load_program(BPF_PROG_TYPE_TRACING, FUNCTION_PROGRAM, hooks->function.code, options);
}

int hooks_sleeper_program(struct hooks *hooks)
{
	struct hook *hook = &hooks->sleepers;

	if (hook->links.program < 0 && hook->code.count && !hook->load_errno) {
		hook->options.expected_attach_type = BPF_TRACE_ITER;
		hook->options.attach_btf_id = hooks->kernel->types.task_iterator;
		hook->links.program = load_program(BPF_PROG_TYPE_TRACING, SLEEPER_PROGRAM,
						   hook->code, hook->options);
		hook->load_errno = hook->links.program < 0 ? errno : 0;
	}
	return hook->links.program;
}

/* If the program before it left first, the kernel would make spoor's end wait. */
size_t hooks_lend(struct hooks *hooks, const char *name, int fds[HOOK_DESCRIPTOR_LIMIT])
{
	size_t count = 0;

	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		struct hook_links *links = &hook->links;

		if (!strcmp(links->name, name)) {
			if (links->callee)
				fds[count++] = links->callee;
			for (u32 i = 0; i < (links->fewest ?: 1U); i++)
				fds[count++] = links->links[i];
		} else if (links->state && !strcmp(hook->tracepoint, "sys_exit")) {
			links->outlives_detach = true;
			fds[count++] = links->links[0];
		}
	}
	return count;
}

/* The kernel takes a tenth of a second to let go of each event, which its link holds. */
static void release_backstops(struct backstop *backstops)
{
	struct cleaner cleaner = { 0 };

	for (struct backstop *next = backstops; next < backstops + CALL_HOOK_COUNT; next++) {
		for (size_t i = 0; i < next->links.count; i++) {
			if (cleaner.pid > 0 || cleaner_start(&cleaner, NULL))
				cleaner_hand_over(&cleaner, next->links.descriptors[i], NULL);
		}
		perf_links_close(&next->links);
	}
	cleaner_release(&cleaner);
}

void hooks_detach(struct hooks *hooks)
{
	copy_keeper_stop(&hooks->keeper);
	hooks->is_detached = true;
	for (size_t i = hooks->count; i--;)
		hook_links_detach(&hooks->all[i].links);
	release_backstops(hooks->plan.backstops);
}

static u64 skipped_so_far(const struct hooks *hooks)
{
	u64 skipped = 0;

	for (size_t i = 0; i < hooks->count; i++)
		skipped += hook_links_skipped(&hooks->all[i].links);
	return skipped;
}

u64 hooks_skipped(const struct hooks *hooks)
{
	u64 skipped = skipped_so_far(hooks);

	if (!hooks->keeper.count)
		return skipped;
	if (!hooks->is_detached)
		return skipped > PREEMPTED_THREAD_LIMIT ? skipped : 0;
	for (u64 end = clock_now() + SETTLING_TIME; skipped && clock_now() < end;) {
		usleep(SETTLING_PAUSE_US);
		skipped = skipped_so_far(hooks);
	}
	return skipped;
}
