#include "capture/bpf/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/bpf/copy_keeper.h"
#include "capture/bpf/copy_plan.h"
#include "capture/bpf/libbpf_options.h"
#include "capture/clock.h"

#define HELPER_LIMIT 3

/* A thread that is preempted between two copies counts as skipped until it goes on. */
#define PREEMPTED_THREAD_LIMIT 1000
#define SETTLING_TIME (500 * NS_PER_MS)
#define SETTLING_PAUSE_US 1000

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
	struct bpf_insn *code;
	size_t size;
	struct bpf_prog_load_opts options;
	struct hook_links links;
	int fault; /* of loading it */
};

struct hooks {
	struct hook *all;
	size_t count;
	struct hook **by_size;
	size_t next_to_load;
	int handlers[2 + ARRAY_SIZE(other_kinds)];
	struct copy_plan plan;
	struct copy_keeper keeper;
	int doorbell;
	bool is_detached;
	const struct kernel_types *types; /* while the object is loaded */
};

static int bind_other_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			      long cookie)
{
	if (strstr(bpf_program__section_name(program), ".s"))
		options->prog_flags |= BPF_F_SLEEPABLE;
	kernel_types_bind(((struct hooks *)cookie)->types,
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
	struct bpf_insn stand_in[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				       { .code = BPF_JMP | BPF_EXIT } };
	struct hooks *hooks = (struct hooks *)cookie;
	struct hook hook = {
		.tracepoint = strchr(bpf_program__section_name(program), '/') + 1,
		.size = bpf_program__insn_cnt(program),
		.options = {
			.prog_flags = options->prog_flags,
			.prog_btf_fd = options->prog_btf_fd,
			.func_info = options->func_info,
			.func_info_cnt = options->func_info_cnt,
			.func_info_rec_size = options->func_info_rec_size,
			.line_info = options->line_info,
			.line_info_cnt = options->line_info_cnt,
			.line_info_rec_size = options->line_info_rec_size,
		},
		.links = { bpf_program__name(program), -EBADF, .flags = options->prog_flags },
	};

	hook.code = allocate(hook.size, sizeof(*hook.code));
	memcpy(hook.code, bpf_program__insns(program), hook.size * sizeof(*hook.code));
	kernel_types_bind(hooks->types, hook.code, hook.size,
			  options->prog_flags & BPF_F_SLEEPABLE);
	if (!tracepoint_of(program))
		hook.backstop =
			&hooks->plan
				 .backstops[is_on_entry(&hook) ? HOOK_CALL_ENTRY : HOOK_CALL_EXIT];
	if (strcmp(hook.links.name, COPY_PROGRAM) != 0)
		APPEND(hooks->all, hooks->count, hook);
	else
		hooks->plan.code = (struct copy_code){ hook.code, hook.size };
	options->prog_flags = options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, stand_in, ARRAY_SIZE(stand_in));
}

struct hooks *hooks_new(const struct kernel_types *types)
{
	struct hooks *hooks = allocate(1, sizeof(*hooks));
	struct libbpf_prog_handler_opts options = { .sz = OPTIONS_SIZE(libbpf_prog_handler_opts),
						    .cookie = (long)hooks,
						    .prog_prepare_load_fn = take_program };

	hooks->handlers[0] = libbpf_register_prog_handler(
		HOOK_SECTION, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	hooks->handlers[1] = libbpf_register_prog_handler(
		BACKSTOP_SECTION, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	options.prog_prepare_load_fn = bind_other_program;
	for (size_t i = 0; i < ARRAY_SIZE(other_kinds); i++)
		hooks->handlers[2 + i] = libbpf_register_prog_handler(
			other_kinds[i].section, other_kinds[i].type, 0, &options);
	hooks->types = types;
	return hooks;
}

void hooks_free(struct hooks *hooks)
{
	if (!hooks)
		return;
	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		hook_links_free(&hook->links);
		free(hook->code);
	}
	for (size_t i = ARRAY_SIZE(hooks->handlers); i--;)
		libbpf_unregister_prog_handler(hooks->handlers[i]);
	free(hooks->plan.code.code);
	free(hooks->by_size);
	free(hooks->all);
	free(hooks);
}

void hooks_configure(struct hooks *hooks, struct bpf_object *object, struct settings *settings)
{
	copy_plan_make(&hooks->plan, object, settings);
}

static void find_tracepoint(struct hook *hook, const struct kernel_types *types)
{
	hook->options.attach_btf_id = kernel_types_tracepoint(types, hook->tracepoint);
	if (!hook->options.attach_btf_id && !strcmp(hook->tracepoint, "io_uring_submit_req"))
		hook->options.attach_btf_id = kernel_types_tracepoint(types, "io_uring_submit_sqe");
	hook->links.tracepoint = hook->options.attach_btf_id;
}

static void load_hook(struct hook *hook)
{
	hook->links.program =
		load_hook_program(hook->backstop ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_TRACING,
				  hook->links.name, hook->code, hook->size, hook->options);
	hook->fault = hook->links.program < 0 || !hook_links_load(&hook->links) ? errno : 0;
	if (hook->backstop)
		hook->backstop->program = hook->links.program;
}

static void *load_some(void *context)
{
	struct hooks *hooks = context;

	for (size_t i;
	     (i = __atomic_fetch_add(&hooks->next_to_load, 1, __ATOMIC_RELAXED)) < hooks->count;)
		load_hook(hooks->by_size[i]);
	return NULL;
}

static int largest_first(const void *a, const void *b)
{
	return (int)(*(struct hook *const *)b)->size - (int)(*(struct hook *const *)a)->size;
}

bool hooks_load(struct hooks *hooks, struct bpf_object *object, struct copy_state *states)
{
	struct bpf_program *stand_in;
	pthread_t helpers[HELPER_LIMIT];
	long helper_count = 0, cpus = sysconf(_SC_NPROCESSORS_ONLN);

	hooks->plan.code.map = bpf_object__find_map_fd_by_name(object, "copied_hook");
	hooks->doorbell = bpf_object__find_map_fd_by_name(object, "copy_doorbell");
	hooks->by_size = allocate(hooks->count, sizeof(struct hook *));
	for (size_t i = 0; i < hooks->count; i++) {
		struct hook *hook = hooks->by_size[i] = &hooks->all[i];

		if (!hook->backstop)
			find_tracepoint(hook, hooks->types);
		copy_plan_apply(&hooks->plan, object, states, &hook->links);
		if (hook->links.state)
			hooks->keeper.hooks[hooks->keeper.count++] = &hook->links;
	}
	qsort(hooks->by_size, hooks->count, sizeof(struct hook *), largest_first);
	while (helper_count < HELPER_LIMIT && helper_count + 1 < cpus &&
	       !pthread_create(&helpers[helper_count], NULL, load_some, hooks))
		helper_count++;
	load_some(hooks);
	while (helper_count)
		pthread_join(helpers[--helper_count], NULL);

	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		errno = hook->fault;
		if (hook->fault)
			return false;
	}
	/* Not before, as this frees the line information that the hooks share with them. */
	bpf_object__for_each_program (stand_in, object) {
		if (tracepoint_of(stand_in))
			bpf_program__unload(stand_in);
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
	return copy_keeper_start(&hooks->keeper, hooks->doorbell);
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

void hooks_detach(struct hooks *hooks)
{
	copy_keeper_stop(&hooks->keeper);
	hooks->is_detached = true;
	for (size_t i = hooks->count; i--;)
		hook_links_detach(&hooks->all[i].links);
	backstops_release(hooks->plan.backstops, CALL_HOOK_COUNT);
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
