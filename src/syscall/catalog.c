#include "syscall/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/size_units.h"
#include "base/text.h"
#include "syscall/decode_internal.h"
#include "syscall/mark_plans.h"
#include "syscall/plan.h"

struct catalog {
	struct call_decoder decoder;
	struct catalog_options options;
	struct fetch_program program;
	bool notes_resumable_calls;
};

u32 capture_limit_for(const struct catalog_options *options)
{
	u32 usual = memchr(options->abbreviated.has, false, sizeof(options->abbreviated.has))
			    ? 256 * KB
			    : 128 * KB;

	return options->whole_data ? MB : MIN(MAX(usual, options->string_limit + 1), MB);
}

void add_unknown_calls(struct call_set *set)
{
	/* No call of 32-bit ARM has a name. */
	for (u32 abi = 0; abi < ABI_ARM; abi++) {
		for (u32 slot = 0; slot < SYSCALL_SLOTS; slot++)
			set->has[abi][slot] |= !abi_descriptions[abi].calls[slot].name;
	}
}

static inline void set_limits(struct decode_limits *limits, const struct catalog_options *options,
			      u32 abi, u32 slot)
{
	limits->string_limit = options->string_limit;
	limits->capture_limit = options->capture_limit;
	limits->verbose = !options->abbreviated.has[abi][slot];
	limits->shallow = !options->followed.has[abi][slot];
	limits->whole_data = options->whole_data;
	limits->paths = options->paths;
	limits->pids = options->pids;
	limits->namespaces = options->namespaces;
	limits->details = options->details;
}

static u32 wide_abi(const struct catalog_options *options)
{
	return options->on_arm64 ? ABI_ARM64 : ABI_X86_64;
}

static const char *name_of(const struct call_decoder *decoder, const struct entry_record *entry)
{
	if (entry->abi == ABI_X86_64 && entry->slot == SYSCALL_SLOTS - 1)
		return x32_own_name(entry->number);
	if (is_x32_call(entry) && x32_missing_name(entry->slot))
		return x32_missing_name(entry->slot);
	return abi_descriptions[entry->abi].calls[entry->slot].name;
}

static bool hides(const struct call_decoder *decoder, const struct entry_record *entry)
{
	const struct catalog *catalog = container_of(decoder, struct catalog, decoder);

	return catalog->program.calls[entry->abi][entry->slot].actions & CALL_HIDDEN;
}

static bool write_raw(const struct call *call, const struct call_description *description,
		      enum call_part part, struct writer *out)
{
	static const char *const names[] = { "arg1", "arg2", "arg3", "arg4", "arg5", "arg6" };
	u32 count = description->name ? description->register_count : CALL_ARG_COUNT;

	if (part == CALL_RESULT)
		write_number(out, call->exit->result, NUMBER_HEX);
	for (u32 i = 0; (part == CALL_ENTRY_ARGUMENTS || part == CALL_SHOWN_INPUTS) && i < count;
	     i++) {
		write_field(out, names[i]);
		write_number(out, call->entry->args[i], NUMBER_HEX);
	}
	return false;
}

static bool write_call(const struct call *call, enum call_part part, struct writer *out)
{
	const struct catalog *catalog = container_of(call->decoder, struct catalog, decoder);
	const struct entry_record *entry = call->entry;
	u32 slot = described_slot(entry);
	const struct abi_description *abi = &abi_descriptions[entry->abi];
	const struct call_description *description = &abi->calls[slot];
	bool raw = catalog->options.raw.has[entry->abi][slot] ||
		   (is_x32_call(entry) && x32_missing_name(entry->slot));

	if (part == CALL_LEADING_INPUTS && !description->mixes_directions)
		return false;
	if (part == CALL_RESULT && !raw && !description->has_result) {
		write_number(out, call->exit->result, NUMBER_UNSIGNED);
		return false;
	}
	/* Of an operation whose submission was not seen, only the kind is known. */
	if (slot >= URING_FIRST_SLOT && entry->task.head.flags & ENTRY_LATE &&
	    part != CALL_RESULT) {
		if (part == CALL_ENTRY_ARGUMENTS)
			write_more(out, 0, ABSENT_BY_CHOICE);
		return false;
	}
	if (!description->arguments || (raw && part < CALL_INPUTS))
		return write_raw(call, description, part, out);

	/* Field by field, as clearing all of it takes longer than decoding a small call. */
	struct decoder d;

	d.out = out;
	d.call = call;
	d.abi = abi;
	set_limits(&d.limits, &catalog->options, entry->abi, slot);
	d.limits.shallow = slot != entry->slot || (d.limits.shallow && part < CALL_INPUTS);
	d.limits.whole_data = part == CALL_DATA;
	d.limits.whole_arrays = part == CALL_INPUTS;
	d.part = part;
	d.exiting = part == CALL_EXIT_ARGUMENTS || part == CALL_RESULT || part == CALL_DATA;
	d.unfinished = d.muted = false;
	d.memory = &d.at_entry;
	d.at_entry = pieces_of(&entry->task.head, sizeof(*entry));
	d.at_exit = call->exit ? pieces_of(&call->exit->head, sizeof(*call->exit))
			       : (struct pieces){ 0 };
	d.scope = NULL;
	d.budget = UINT64_MAX;
	d.member = NULL;
	d.rest = ABSENT_BY_CHOICE;
	if (part == CALL_RESULT)
		decode_result(&d);
	else
		decode_arguments(&d);
	return d.unfinished;
}

static void write_signal(const struct call_decoder *decoder, const struct signal_record *signal,
			 struct writer *out)
{
	const struct catalog *catalog = container_of(decoder, struct catalog, decoder);
	struct decoder d = {
		.out = out,
		.abi = &abi_descriptions[wide_abi(&catalog->options)],
		.limits = { .string_limit = catalog->options.string_limit,
			    .paths = catalog->options.paths,
			    .pids = catalog->options.pids,
			    .details = catalog->options.details },
		.memory = &d.at_entry,
		.at_entry = pieces_of(&signal->task.head, sizeof(*signal)),
	};

	decode_value(&d,
		     (struct value){ type_of(&d, TYPE_siginfo), 0, signal->info, SIGINFO_SIZE });
}

static bool sets_clock(const char *name)
{
	return starts_with(name, "clock_settime") || starts_with(name, "clock_adjtime") ||
	       !strcmp(name, "settimeofday") || !strcmp(name, "adjtimex") || !strcmp(name, "stime");
}

static bool is_resumable(const char *name)
{
	return strstr(name, "nanosleep") || starts_with(name, "futex") || !strcmp(name, "poll");
}

/* Not for a list such as !futex, which is there to save the cost of those calls. */
static bool names_restart_syscall(const struct catalog_options *options)
{
	u32 abi = wide_abi(options), count = 0;
	bool found = false;

	for (u32 slot = 0; slot < SYSCALL_SLOTS; slot++) {
		const char *name = abi_descriptions[abi].calls[slot].name;

		if (name && options->traced.has[abi][slot]) {
			found |= !strcmp(name, "restart_syscall");
			count++;
		}
	}
	return found && count < SYSCALL_SLOTS / 2;
}

static void plan_slot(struct catalog *catalog, struct plan_builder *builder, u32 abi, u32 slot)
{
	const struct catalog_options *options = &catalog->options;
	const struct call_description *call = &abi_descriptions[abi].calls[slot];
	struct call_plans *plans = &catalog->program.calls[abi][slot];

	if (call->name && !strncmp(call->name, "execve", strlen("execve")))
		plans->actions |= CALL_EXECS | (strcmp(call->name, "execveat") ? 0 : CALL_EXECS_AT);
	if (call->name)
		plans->actions |= CALL_KNOWN | (sets_clock(call->name) ? CALL_SETS_CLOCK : 0);
	plans->argument_count = call->register_count;
	if (!options->traced.has[abi][slot]) {
		if (slot < URING_FIRST_SLOT &&
		    (options->notes_all_calls ||
		     (catalog->notes_resumable_calls && call->name && is_resumable(call->name))))
			plans->actions |= CALL_SELECTED | CALL_HIDDEN;
		return;
	}
	catalog->program.traces_uring |= slot >= URING_FIRST_SLOT;
	plans->actions |= CALL_SELECTED;
	if (!call->arguments || options->arguments_unused)
		return;
	if (options->raw.has[abi][slot] && !options->paths && !options->whole_data &&
	    !options->inputs_searched)
		return;

	set_limits(&builder->limits, options, abi, slot);
	builder->limits.shallow &= !options->whole_data && !options->inputs_searched;
	builder->limits.whole_arrays = options->inputs_searched;
	builder->phase = PHASE_ENTRY;
	plans->entry = plan_call(builder, call);
	builder->limits.whole_arrays = false;
	builder->phase = PHASE_SUCCESS;
	plans->success = plan_call(builder, call);
	builder->phase = PHASE_FAILURE;
	plans->failure = plan_call(builder, call);
}

struct catalog *catalog_new(const struct catalog_options *options)
{
	struct catalog *catalog = allocate(1, sizeof(*catalog));
	struct plan_builder builder = { .program = &catalog->program };

	catalog->decoder =
		(struct call_decoder){ !memchr(options->traced.has, false, URING_FIRST_SLOT),
				       name_of, write_call, write_signal, hides };
	catalog->options = *options;
	catalog->notes_resumable_calls = !options->only_counts && names_restart_syscall(options);
	catalog->program.piece_limit = options->capture_limit;
	catalog->program.describes_tasks = options->pids || options->namespaces;
	plan_emit(&builder, (struct fetch_step){ FETCH_END });
	if (options->marks)
		plan_marks(&builder);
	for (u32 abi = wide_abi(options); abi < wide_abi(options) + MACHINE_ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++)
			plan_slot(catalog, &builder, abi, slot);
	}
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (catalog)
		free(catalog->program.steps);
	free(catalog);
}

const struct fetch_program *catalog_program(const struct catalog *catalog)
{
	return &catalog->program;
}

const struct call_decoder *catalog_decoder(const struct catalog *catalog)
{
	return &catalog->decoder;
}
