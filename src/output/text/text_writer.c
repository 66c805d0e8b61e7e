#include "output/text/text_writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/pid_namespaces.h"

static const struct sign no_sign;

static const struct {
	struct sign open;
	struct sign between;
	struct sign close;
} punctuation[] = {
	[GROUP_STRUCT] = { SIGN("{"), SIGN(", "), SIGN("}") },
	[GROUP_ARGUMENTS] = { SIGN("{"), SIGN(", "), SIGN("}") },
	[GROUP_ARRAY] = { SIGN("["), SIGN(", "), SIGN("]") },
	[GROUP_SET] = { SIGN("["), SIGN(" "), SIGN("]") },
	[GROUP_POINTEE] = { SIGN("["), SIGN(", "), SIGN("]") },
	[GROUP_CALL] = { SIGN("("), SIGN(", "), SIGN(")") },
	[GROUP_WRAPPER] = { SIGN("("), SIGN(", "), SIGN(")") },
	[GROUP_OR] = { SIGN(""), SIGN("|"), SIGN("") },
	[GROUP_ENTRY] = { SIGN("["), SIGN("]="), SIGN("") },
	[GROUP_NOTE] = { SIGN(" ("), SIGN(", "), SIGN(")") },
	[GROUP_COMMENT] = { SIGN(" /* "), SIGN(", "), SIGN(" */") },
	[GROUP_PREFACE] = { SIGN("/* "), SIGN(", "), SIGN(" */ ") },
	[GROUP_SEQUENCE] = { SIGN(""), SIGN(", "), SIGN("") },
};

void text_writer_add_colour(struct text_writer *text, enum colour colour)
{
	buffer_add_text(text->buffer, text->palette->sequences[colour]);
	text->invisible += strlen(text->palette->sequences[colour]);
}

/* For a part of a value. A result or a comment is all in one colour. */
static inline void highlight(struct text_writer *text, enum colour colour)
{
	if (text->palette && text->tone == COLOUR_VALUE)
		text_writer_add_colour(text, colour);
}

static inline void add_sign(struct buffer *buffer, struct sign sign)
{
	char *place = buffer_reserve(buffer, sizeof(sign.bytes));

	buffer->size += sign.size;
	memcpy(place, sign.bytes, sizeof(sign.bytes));
}

static __attribute__((cold, noinline)) void add_coloured_sign(struct text_writer *text,
							      struct sign sign)
{
	if (!sign.size)
		return;
	highlight(text, COLOUR_PUNCTUATION);
	add_sign(text->buffer, sign);
	highlight(text, COLOUR_VALUE);
}

static inline void add_punctuation(struct text_writer *text, struct sign sign)
{
	if (text->palette)
		add_coloured_sign(text, sign);
	else
		add_sign(text->buffer, sign);
}

static struct text_writer *text_of(struct writer *out)
{
	return container_of(out, struct text_writer, writer);
}

/* Too deep a nest shares its last level, so it is mispunctuated but safe. */
static struct text_group *outer_group(struct text_writer *text)
{
	return &text->outer_groups[MIN(text->depth, GROUP_DEPTH_LIMIT - 1)];
}

static inline void separate(struct text_writer *text)
{
	struct sign sign = text->pending;

	text->pending = text->group.between;
	text->group.filled = true;
	add_punctuation(text, sign);
}

static void add_comment(struct text_writer *text, const char *comment)
{
	highlight(text, COLOUR_COMMENT);
	buffer_add_text(text->buffer, " /* ");
	buffer_add_text(text->buffer, comment);
	buffer_add_text(text->buffer, " */");
	highlight(text, COLOUR_VALUE);
}

static void add_name(struct text_writer *text, const char *name)
{
	highlight(text, COLOUR_CONSTANT);
	buffer_add_text(text->buffer, name);
	highlight(text, COLOUR_VALUE);
}

static void add_hex(struct buffer *buffer, u64 value, unsigned int digits)
{
	if (value)
		buffer_add(buffer, "0x", 2);
	/* As with printf's %#0Nx, a zero gets the prefix's room too. */
	buffer_add_hex(buffer, value, value || !digits ? digits : digits + 2);
}

static void add_character(struct buffer *buffer, u8 byte)
{
	if (byte == '\'' || byte == '\\')
		buffer_printf(buffer, "'\\%c'", byte);
	else
		buffer_printf(buffer, byte >= ' ' && byte < 0x7f ? "'%c'" : "'\\x%x'", byte);
}

static inline void add_number(struct buffer *buffer, u64 value, enum number_format format)
{
	switch (format) {
	case NUMBER_SIGNED:
		return buffer_add_signed(buffer, (s64)value);
	case NUMBER_UNSIGNED:
		return buffer_add_unsigned(buffer, value);
	case NUMBER_HEX:
	case NUMBER_ADDRESS:
		return add_hex(buffer, value, 0);
	case NUMBER_HEX_2:
		return add_hex(buffer, value, 2);
	case NUMBER_HEX_4:
		return add_hex(buffer, value, 4);
	case NUMBER_HEX_8:
		return add_hex(buffer, value, 8);
	case NUMBER_OCTAL:
		buffer_add_char(buffer, '0');
		return buffer_add_octal(buffer, value, 2);
	case NUMBER_CHARACTER:
		return add_character(buffer, value);
	}
}

static void text_field(struct writer *out, const char *name, enum field_style style)
{
	struct text_writer *text = text_of(out);
	u8 kind = text->group.kind;

	if ((style != FIELD_PLAIN && style != FIELD_NAMED) ||
	    (text->depth ? kind != GROUP_STRUCT && kind != GROUP_NOTE && kind != GROUP_ARGUMENTS
			 : style == FIELD_PLAIN && !text->style.argument_names))
		return;
	separate(text);
	highlight(text, COLOUR_NAME);
	buffer_add_text(text->buffer, name);
	add_punctuation(text, kind == GROUP_NOTE ? (struct sign)SIGN(" ") : (struct sign)SIGN("="));
	text->pending = no_sign;
}

static void text_begin(struct writer *out, enum group group, const char *label)
{
	struct text_writer *text = text_of(out);

	if (group == GROUP_COMMENT && text->tone == COLOUR_VALUE)
		text_writer_tone(text, COLOUR_COMMENT);
	if (group != GROUP_COMMENT && group != GROUP_NOTE)
		separate(text);
	if (label) {
		highlight(text, COLOUR_MACRO);
		buffer_add_text(text->buffer, label);
	}
	if (group == GROUP_NOTE)
		add_sign(text->buffer, punctuation[group].open);
	else
		add_punctuation(text, punctuation[group].open);
	*outer_group(text) = text->group;
	text->depth++;
	text->group = (struct text_group){ punctuation[group].between, group };
	text->pending = no_sign;
}

static void text_end(struct writer *out)
{
	struct text_writer *text = text_of(out);
	u8 kind = text->group.kind;

	if (kind == GROUP_NOTE && !text->group.filled)
		text->buffer->size -= punctuation[GROUP_NOTE].open.size;
	else
		add_punctuation(text, punctuation[kind].close);
	if (kind == GROUP_COMMENT && text->tone == COLOUR_COMMENT)
		text_writer_tone(text, COLOUR_VALUE);
	if (text->depth) {
		text->depth--;
		text->group = *outer_group(text);
	}
	text->pending = text->group.filled && kind != GROUP_PREFACE ? text->group.between : no_sign;
}

static void text_number(struct writer *out, u64 value, enum number_format format)
{
	separate(text_of(out));
	add_number(text_of(out)->buffer, value, format);
}

static void text_constant(struct writer *out, const struct constant *constant)
{
	struct text_writer *text = text_of(out);
	const char *comment = constant->name ?: constant->unknown;

	separate(text);
	if (constant->name && out->constants == CONSTANTS_NAMED)
		return add_name(text, constant->name);
	add_number(text->buffer, constant->value, constant->format);
	if (comment && out->constants != CONSTANTS_RAW)
		add_comment(text, comment);
}

static void text_flags(struct writer *out, const struct flags *flags)
{
	struct text_writer *text = text_of(out);
	bool commented = out->constants == CONSTANTS_BOTH;

	separate(text);
	if (out->constants != CONSTANTS_NAMED || !flags->count)
		add_number(text->buffer, flags->value, flags->format);
	if (out->constants == CONSTANTS_RAW)
		return;
	if (!flags->count) {
		if (flags->value && flags->unknown)
			add_comment(text, flags->unknown);
		return;
	}
	highlight(text, commented ? COLOUR_COMMENT : COLOUR_CONSTANT);
	if (commented)
		buffer_add_text(text->buffer, " /* ");
	for (unsigned int i = 0; i < flags->count; i++) {
		if (i)
			buffer_add_char(text->buffer, '|');
		buffer_add_text(text->buffer, flags->names[i]);
	}
	if (flags->unnamed) {
		buffer_add_char(text->buffer, '|');
		add_number(text->buffer, flags->unnamed, flags->format);
	}
	if (commented)
		buffer_add_text(text->buffer, " */");
	highlight(text, COLOUR_VALUE);
}

static void text_word(struct writer *out, const char *word)
{
	separate(text_of(out));
	buffer_add_text(text_of(out)->buffer, word);
}

static bool text_phrase(struct writer *out, const char *phrase)
{
	text_word(out, phrase);
	return true;
}

static void text_cut_short(struct writer *out)
{
	add_comment(text_of(out), "cut short");
}

static void text_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct text_writer *text = text_of(out);

	separate(text);
	if (flags & STRING_ABSTRACT)
		buffer_add_char(text->buffer, '@');
	if (!(flags & STRING_BARE))
		buffer_add_char(text->buffer, '"');
	add_escaped(text->buffer, bytes, size,
		    flags & STRING_HEX ? ESCAPE_HEX : text->style.escapes, NULL);
	if (!(flags & STRING_BARE))
		buffer_add_char(text->buffer, '"');
	if (flags & STRING_CUT)
		add_punctuation(text, (struct sign)SIGN("..."));
	if (flags & STRING_UNCAPTURED)
		text_cut_short(out);
}

static void text_address(struct writer *out, u64 address, enum absence absence)
{
	if (address)
		text_number(out, address, NUMBER_HEX);
	else
		text_word(out, "NULL");
	if (absence == ABSENT_UNCAPTURED)
		add_comment(text_of(out), "not captured");
}

static void text_more(struct writer *out, u64 address, enum absence absence)
{
	text_word(out, "...");
	if (absence == ABSENT_UNCAPTURED) {
		text_cut_short(out);
	} else if (absence == ABSENT_UNREADABLE) {
		text_begin(out, GROUP_COMMENT, NULL);
		text_number(out, address, NUMBER_HEX);
		text_end(out);
	}
}

static void text_changed(struct writer *out)
{
	add_punctuation(text_of(out), (struct sign)SIGN(" => "));
	text_of(out)->pending = no_sign;
}

static const char *details_of(struct text_writer *text, const struct descriptor *descriptor)
{
	const struct call *call = text->thread ? text->thread->call : NULL;

	if (!descriptor->socket_inode || !text->style.sockets)
		return descriptor->details;
	return recall_socket(text->style.sockets, descriptor,
			     call && !strcmp(call->name, "connect"));
}

static void add_details(struct text_writer *text, const struct descriptor *descriptor)
{
	buffer_add_text(text->buffer, details_of(text, descriptor));
	if (descriptor->pid && text->style.comm_of)
		text_writer_add_comm(
			text, text->style.comm_of(text->style.context, (int)descriptor->pid) ?: "");
	if (!descriptor->socket_name_size)
		return;

	bool abstract = !*descriptor->socket_name;

	text->buffer->size--;
	buffer_add_text(text->buffer, abstract ? ",@\"" : ",\"");
	add_escaped(text->buffer, descriptor->socket_name + abstract,
		    descriptor->socket_name_size - abstract, text->style.escapes, NULL);
	buffer_add_text(text->buffer, "\"]");
}

static void text_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct text_writer *text = text_of(out);
	struct buffer *buffer = text->buffer;

	if (descriptor->is_directory && descriptor->number == AT_FDCWD)
		text_constant(out, &(struct constant){ AT_FDCWD, NUMBER_SIGNED, "AT_FDCWD" });
	else
		text_number(out, descriptor->number, NUMBER_SIGNED);
	if (!descriptor->path || !(text->style.paths || descriptor->details || descriptor->device))
		return;

	size_t size = strlen(descriptor->path);
	bool is_cwd = descriptor->number == AT_FDCWD;

	/* No call would take it, and /proc does not give it. */
	if (size >= PATH_MAX)
		return;
	buffer_add_char(buffer, '<');
	if (descriptor->details) {
		add_details(text, descriptor);
	} else {
		if (descriptor->cut)
			buffer_add_text(buffer, "...");
		add_escaped(buffer, descriptor->path, size, text->style.escapes, "<>");
	}
	if (descriptor->device)
		buffer_printf(buffer, "<%s>", descriptor->device);
	buffer_add_text(buffer, !descriptor->deleted ? ">" : is_cwd ? " (deleted)>" : ">(deleted)");
}

void text_writer_add_comm(struct text_writer *text, const char *comm)
{
	if (!*comm)
		return;
	buffer_add_char(text->buffer, '<');
	add_escaped(text->buffer, comm, strlen(comm), text->style.escapes, "<>");
	buffer_add_char(text->buffer, '>');
}

void text_writer_add_inner_id(struct text_writer *text, const struct thread *thread)
{
	if (text->style.inner_ids && thread->inner_tid)
		buffer_printf(text->buffer, ":%u", thread->inner_tid);
}

/* Returns 0 if that is unknown. */
static int pid_as_ours(const struct thread *user, int pid)
{
	if (pid <= 0 || !user)
		return pid > 0 ? pid : 0;
	if (user->namespace)
		return (int)outer_id(user->namespace, pid);
	return user->foreign_pids ? 0 : pid;
}

/* For an id that was not looked up at the call, as in a recording. */
static struct task_names recall_names(const struct text_writer *text, struct task_id id)
{
	struct task_names names = { pid_as_ours(text->thread, id.number) };
	const char *comm = text->style.comm_of && names.outer_id && id.role <= ID_PROCESS
				   ? text->style.comm_of(text->style.context, (int)names.outer_id)
				   : NULL;

	if (comm)
		memcpy(names.comm, comm, strnlen(comm, COMM_SIZE));
	return names;
}

static void text_pid(struct writer *out, struct task_id id, const struct task_names *captured)
{
	struct text_writer *text = text_of(out);

	text_number(out, id.number, NUMBER_SIGNED);
	if (!text->style.comm_of && !text->style.outer_ids)
		return;
	id = plain_id(id);

	struct task_names names = captured ? *captured : recall_names(text, id);

	names.comm[COMM_SIZE - 1] = '\0';
	if (text->style.comm_of)
		text_writer_add_comm(text, names.comm);
	if (text->style.outer_ids && names.outer_id && names.outer_id != (u32)id.number)
		write_comment(out, "%u in strace's PID NS", names.outer_id);
}

static void text_boolean(struct writer *out, bool value)
{
	text_word(out, value ? "true" : "false");
}

static void text_real(struct writer *out, long double value, const char *digits)
{
	text_word(out, digits);
}

static void text_missing(struct writer *out, enum absence absence)
{
	text_word(out, absence == ABSENT_OPTIMISED_OUT ? "<optimised out>" : "<unreadable>");
}

static const struct writer_ops text_ops = {
	.field = text_field,
	.begin = text_begin,
	.end = text_end,
	.number = text_number,
	.constant = text_constant,
	.flags = text_flags,
	.word = text_word,
	.string = text_string,
	.address = text_address,
	.more = text_more,
	.cut_short = text_cut_short,
	.changed = text_changed,
	.descriptor = text_descriptor,
	.pid = text_pid,
	.phrase = text_phrase,
	.boolean = text_boolean,
	.real = text_real,
	.missing = text_missing,
};

void text_writer_init(struct text_writer *text, const struct text_style *style)
{
	*text = (struct text_writer){ { &text_ops, style->constants, .for_people = true }, *style };
	text->writer.binary_as_hex =
		style->escapes == ESCAPE_HEX || style->escapes == ESCAPE_HEX_IF_BINARY;
	text->tone = COLOUR_NONE;
	text_writer_start(text, false);
}
