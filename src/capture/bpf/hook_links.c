#include "capture/bpf/hook_links.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"

static int load_copy(const struct hook_links *links, u8 copy)
{
	const struct copy_code *model = links->copy_code;
	size_t size = model->code.count;
	SCOPED_MEMORY struct bpf_insn *code = allocate(size, sizeof(*code));
	struct bpf_prog_load_opts options = { .expected_attach_type = BPF_TRACE_RAW_TP,
					      .attach_btf_id = links->tracepoint,
					      .prog_flags = links->flags };
	union copy_identity identity = links->identity;

	identity.copy = copy;
	memcpy(code, model->code.all, size * sizeof(*code));
	for (struct bpf_insn *insn = code; insn < code + size; insn++) {
		if (insn->code == (BPF_ALU | BPF_MOV | BPF_K) && insn->imm == COPY_IDENTITY)
			insn->imm = (int)identity.bits;
		else if (insn->code == (BPF_LD | BPF_DW) && insn->src_reg == BPF_PSEUDO_MAP_FD &&
			 insn->imm == model->map)
			insn->imm = links->callee;
	}
	return load_program(BPF_PROG_TYPE_TRACING, links->name, (struct instructions){ code, size },
			    options);
}

static bool attach(struct hook_links *links, int program)
{
	int link = program < 0 ? -1 : descriptor_keep(bpf_raw_tracepoint_open(NULL, program));

	if (link >= 0)
		links->links[links->link_count++] = link;
	return link >= 0;
}

/* The last copy ends an event, so it learns of a later one before that is there. */
static bool add_copy(struct hook_links *links, int program)
{
	links->state->count = links->link_count + 1;

	bool ok = attach(links, program);

	links->state->count = links->link_count;
	if (ok && links->link_count == 1) {
		close(links->program);
		links->program = program;
	} else if (program >= 0) {
		close(program);
	}
	return ok;
}

bool hook_links_load(struct hook_links *links)
{
	if (!links->state)
		return true;

	int callee =
		bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, NULL, sizeof(u32), sizeof(u32), 1, NULL);

	if (callee < 0)
		return false;
	links->callee = callee;
	if (bpf_map_update_elem(callee, &(u32){ 0 }, &links->program, BPF_ANY))
		return false;

	u8 count = links->backstop ? 1 : links->fewest;

	for (u8 copy = 0; copy < count; copy++) {
		int program = load_copy(links, copy);

		if (program < 0)
			return false;
		links->first_copies[copy] = program;
	}
	return true;
}

/* Those of the program that runs first. */
static u64 misses_of(const struct hook_links *links)
{
	return program_misses(links->state && links->state->backstop_is_first
				      ? links->backstop->program
				      : links->program);
}

/* Where perf events are not permitted, spare copies have to do. */
static void try_backstop(struct hook_links *links)
{
	struct backstop *backstop = links->backstop;

	links->state->has_backstop = true;
	if (perf_links_attach(&backstop->links,
			      perf_links_open_tracepoint(&backstop->links, backstop->tracepoint),
			      backstop->program, 0))
		links->fewest = 1;
	else
		links->state->has_backstop = false;
}

bool hook_links_attach(struct hook_links *links)
{
	if (!links->state)
		return attach(links, links->program);
	for (u8 copy = 0; copy < links->fewest; copy++) {
		int program = links->first_copies[copy] ?: load_copy(links, copy);

		links->first_copies[copy] = 0;
		if (!add_copy(links, program))
			return false;
		if (!copy && links->backstop)
			try_backstop(links);
	}
	return true;
}

void hook_links_begin(struct hook_links *links)
{
	u64 fallback_runs = links->state ? links->state->fallback_runs : 0;

	links->misses_before = misses_of(links) - fallback_runs;
}

static void keep_only(struct hook_links *links, u32 count)
{
	while (links->link_count > count)
		close(links->links[--links->link_count]);
}

/* The last first: if a tracepoint's first program leaves before another, the kernel waits. */
void hook_links_detach(struct hook_links *links)
{
	if (links->link_count)
		links->misses_at_end = misses_of(links);
	/* The copy is before the backstop, so both stay attached a moment, and must do nothing. */
	if (links->backstop && links->state->has_backstop) {
		links->state->count = 0;
		links->state->has_backstop = false;
		perf_links_keep(&links->backstop->links, links->links[--links->link_count]);
	}
	if (links->outlives_detach)
		links->state->count = 0;
	keep_only(links, 0);
}

void hook_links_free(struct hook_links *links)
{
	release_fd(&links->program);
	if (links->callee)
		close(links->callee);
	for (u8 copy = 0; copy < links->fewest; copy++) {
		if (links->first_copies[copy])
			close(links->first_copies[copy]);
	}
}

u32 hook_links_spare(const struct hook_links *links)
{
	u32 deepest = links->state->deepest;

	if (!deepest || links->link_count >= copies_needed(deepest))
		return COPY_LIMIT;
	return links->link_count > deepest ? links->link_count - deepest - 1 : 0;
}

bool hook_links_grow(struct hook_links *links)
{
	return add_copy(links, load_copy(links, links->link_count));
}

void hook_links_shrink(struct hook_links *links)
{
	u32 deepest = __atomic_exchange_n(&links->state->deepest, 0, __ATOMIC_RELAXED);

	keep_only(links, MAX(deepest ? copies_needed(deepest) : 0, links->fewest));
	links->state->count = links->link_count;
}

/* The first copy misses what the others run. Their runs are read last, so none is overlooked. */
u64 hook_links_skipped(const struct hook_links *links)
{
	u64 misses = links->link_count ? misses_of(links) : links->misses_at_end;
	u64 fallback_runs = links->state ? links->state->fallback_runs : 0;
	s64 skipped = (s64)(misses - fallback_runs - links->misses_before);

	/* Fallback runs end with the backstop, but it takes two misses to skip an event. */
	if (links->backstop && links->fewest == 1 && skipped > 0)
		return MIN((u64)skipped, MIN(program_misses(links->program),
					     program_misses(links->backstop->program)));
	return MAX(skipped, 0);
}
