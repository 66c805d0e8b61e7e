#include "capture/kernel/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/ring.h"
#include "base/memory.h"
#include "capture/kernel/libbpf_options.h"

#define SECTION "tp_btf/"
#define LOG_SIZE (16U << 20)
#define HELPER_LIMIT 3

struct hook {
	const char *name;
	const char *tracepoint;
	struct bpf_insn *code;
	size_t size;
	struct bpf_prog_load_opts options;
	int program; /* or a negative error */
	int link;
};

struct hooks {
	struct hook *all;
	size_t count;
	size_t next_to_load;
	int handler;
	int counter_handler;
	int probe_handler;
	const struct kernel_types *types; /* while the object is loaded */
};

/* A function that the kernel lacks gets the id 0, which the verifier accepts in dead code. */
static void bind_functions(struct bpf_insn *code, size_t size, const struct kernel_types *types)
{
	const uint32_t ids[] = { types->preempt_disable, types->preempt_enable,
				 types->read_only_cast };

	for (struct bpf_insn *insn = code; insn < code + size; insn++) {
		if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg ||
		    insn->imm < CALL_PREEMPT_DISABLE || insn->imm > CALL_READ_ONLY_CAST)
			continue;
		insn->src_reg = BPF_PSEUDO_KFUNC_CALL;
		insn->imm = (int)ids[insn->imm - CALL_PREEMPT_DISABLE];
	}
}

/* libbpf loads these two kinds itself. */
static int bind_counter_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
				long cookie)
{
	bind_functions((struct bpf_insn *)bpf_program__insns(program),
		       bpf_program__insn_cnt(program), ((struct hooks *)cookie)->types);
	return 0;
}

static int bind_probe_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			      long cookie)
{
	options->prog_flags |= BPF_F_SLEEPABLE;
	return bind_counter_program(program, options, cookie);
}

static int take_program(struct bpf_program *program, struct bpf_prog_load_opts *options,
			long cookie)
{
	struct bpf_insn stand_in[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				       { .code = BPF_JMP | BPF_EXIT } };
	struct hooks *hooks = (struct hooks *)cookie;
	struct hook hook = {
		.name = bpf_program__name(program),
		.tracepoint = bpf_program__section_name(program) + strlen(SECTION),
		.size = bpf_program__insn_cnt(program),
		.options = {
			.sz = OPTIONS_SIZE(bpf_prog_load_opts),
			.expected_attach_type = BPF_TRACE_RAW_TP,
			.prog_flags = options->prog_flags,
			.prog_btf_fd = options->prog_btf_fd,
			.func_info = options->func_info,
			.func_info_cnt = options->func_info_cnt,
			.func_info_rec_size = options->func_info_rec_size,
			.line_info = options->line_info,
			.line_info_cnt = options->line_info_cnt,
			.line_info_rec_size = options->line_info_rec_size,
		},
		.program = -EBADF,
		.link = -1,
	};

	hook.code = allocate(hook.size, sizeof(*hook.code));
	memcpy(hook.code, bpf_program__insns(program), hook.size * sizeof(*hook.code));
	APPEND(hooks->all, hooks->count, hook);
	options->prog_flags = options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, stand_in, ARRAY_SIZE(stand_in));
}

struct hooks *hooks_new(const struct kernel_types *types)
{
	struct hooks *hooks = allocate(1, sizeof(*hooks));
	struct libbpf_prog_handler_opts options = { .sz = OPTIONS_SIZE(libbpf_prog_handler_opts),
						    .cookie = (long)hooks,
						    .prog_prepare_load_fn = take_program };

	hooks->handler =
		libbpf_register_prog_handler(SECTION, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	options.prog_prepare_load_fn = bind_counter_program;
	hooks->counter_handler =
		libbpf_register_prog_handler("perf_event", BPF_PROG_TYPE_PERF_EVENT, 0, &options);
	options.prog_prepare_load_fn = bind_probe_program;
	hooks->probe_handler =
		libbpf_register_prog_handler("uprobe.s", BPF_PROG_TYPE_KPROBE, 0, &options);
	hooks->types = types;
	return hooks;
}

void hooks_free(struct hooks *hooks)
{
	if (!hooks)
		return;
	hooks_detach(hooks);
	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		if (hook->program >= 0)
			close(hook->program);
		free(hook->code);
	}
	libbpf_unregister_prog_handler(hooks->probe_handler);
	libbpf_unregister_prog_handler(hooks->counter_handler);
	libbpf_unregister_prog_handler(hooks->handler);
	free(hooks->all);
	free(hooks);
}

static void bind_to_kernel(struct hook *hook, const struct kernel_types *types)
{
	hook->options.attach_btf_id = kernel_types_tracepoint(types, hook->tracepoint);
	if (!hook->options.attach_btf_id && !strcmp(hook->tracepoint, "io_uring_submit_req"))
		hook->options.attach_btf_id = kernel_types_tracepoint(types, "io_uring_submit_sqe");
	bind_functions(hook->code, hook->size, types);
}

static void load_hook(struct hook *hook)
{
	hook->program = bpf_prog_load(BPF_PROG_TYPE_TRACING, hook->name, "Dual MIT/GPL", hook->code,
				      hook->size, &hook->options);
}

static void *load_some(void *context)
{
	struct hooks *hooks = context;

	for (size_t i;
	     (i = __atomic_fetch_add(&hooks->next_to_load, 1, __ATOMIC_RELAXED)) < hooks->count;)
		load_hook(&hooks->all[i]);
	return NULL;
}

static void show_verifier_log(struct hook *hook)
{
	hook->options.log_level = 1;
	hook->options.log_size = LOG_SIZE;
	hook->options.log_buf = allocate(1, LOG_SIZE);
	load_hook(hook);
	fprintf(stderr, "%s%s did not load\n", hook->options.log_buf, hook->name);
	free(hook->options.log_buf);
}

static int largest_first(const void *a, const void *b)
{
	return (int)((const struct hook *)b)->size - (int)((const struct hook *)a)->size;
}

bool hooks_load(struct hooks *hooks)
{
	pthread_t helpers[HELPER_LIMIT];
	long helper_count = 0, cpus = sysconf(_SC_NPROCESSORS_ONLN);

	qsort(hooks->all, hooks->count, sizeof(*hooks->all), largest_first);
	for (size_t i = 0; i < hooks->count; i++)
		bind_to_kernel(&hooks->all[i], hooks->types);
	while (helper_count < HELPER_LIMIT && helper_count + 1 < cpus &&
	       !pthread_create(&helpers[helper_count], NULL, load_some, hooks))
		helper_count++;
	load_some(hooks);
	while (helper_count)
		pthread_join(helpers[--helper_count], NULL);

	for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		int fault = -hook->program;

		if (fault <= 0)
			continue;
		if (getenv("SPOOR_DEBUG"))
			show_verifier_log(hook);
		errno = fault;
		return false;
	}
	return true;
}

/* The entry hook goes last, so that no call is recorded whose end would be missed. */
bool hooks_attach(struct hooks *hooks)
{
	for (int entries = 0; entries < 2; entries++) {
		for (struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
			if (entries != !strcmp(hook->tracepoint, "sys_enter"))
				continue;
			hook->link = bpf_raw_tracepoint_open(NULL, hook->program);
			if (hook->link < 0)
				return false;
		}
	}
	return true;
}

/* The last first: if a tracepoint's first program leaves before another, the kernel waits. */
void hooks_detach(struct hooks *hooks)
{
	for (size_t i = hooks->count; i--;) {
		if (hooks->all[i].link >= 0)
			close(hooks->all[i].link);
		hooks->all[i].link = -1;
	}
}

u64 hooks_skipped(const struct hooks *hooks)
{
	u64 skipped = 0;

	for (const struct hook *hook = hooks->all; hook < hooks->all + hooks->count; hook++) {
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(hook->program, &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}
