#include "event/writer.h"

#include <stdarg.h>
#include <stdio.h>

#define WORDS_SIZE 1024

#define FORMAT_WORDS(words, format)                                 \
	do {                                                        \
		va_list arguments;                                  \
		va_start(arguments, format);                        \
		vsnprintf(words, sizeof(words), format, arguments); \
		va_end(arguments);                                  \
	} while (0)

bool write_phrase(struct writer *out, const char *format, ...)
{
	char words[WORDS_SIZE];

	FORMAT_WORDS(words, format);
	return out->ops->phrase(out, words);
}

void write_wordf(struct writer *out, const char *format, ...)
{
	char words[WORDS_SIZE];

	FORMAT_WORDS(words, format);
	write_word(out, words);
}

void write_comment(struct writer *out, const char *format, ...)
{
	char words[WORDS_SIZE];

	FORMAT_WORDS(words, format);
	write_begin(out, GROUP_COMMENT);
	write_word(out, words);
	write_end(out);
}

void write_name_field(struct writer *out, const char *name, const char *word, u64 number)
{
	write_field(out, name);
	if (word)
		write_word(out, word);
	else
		write_wordf(out, "%llu", number);
}

static void ignore_field(struct writer *out, const char *name, enum field_style style)
{
}

static void ignore_begin(struct writer *out, enum group group, const char *label)
{
}

static void ignore(struct writer *out)
{
}

static void ignore_number(struct writer *out, u64 value, enum number_format format)
{
}

static void ignore_constant(struct writer *out, const struct constant *constant)
{
}

static void ignore_flags(struct writer *out, const struct flags *flags)
{
}

static void ignore_word(struct writer *out, const char *word)
{
}

static void ignore_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
}

static void ignore_absence(struct writer *out, u64 address, enum absence absence)
{
}

static void ignore_descriptor(struct writer *out, const struct descriptor *descriptor)
{
}

static void ignore_pid(struct writer *out, struct task_id id, const struct task_names *names)
{
}

static bool decline_phrase(struct writer *out, const char *text)
{
	return false;
}

static void ignore_boolean(struct writer *out, bool value)
{
}

static void ignore_real(struct writer *out, long double value, const char *digits)
{
}

static void ignore_missing(struct writer *out, enum absence absence)
{
}

const struct writer_ops writer_ignoring_ops = {
	.field = ignore_field,
	.begin = ignore_begin,
	.end = ignore,
	.number = ignore_number,
	.constant = ignore_constant,
	.flags = ignore_flags,
	.word = ignore_word,
	.string = ignore_string,
	.address = ignore_absence,
	.more = ignore_absence,
	.cut_short = ignore,
	.changed = ignore,
	.descriptor = ignore_descriptor,
	.pid = ignore_pid,
	.phrase = decline_phrase,
	.boolean = ignore_boolean,
	.real = ignore_real,
	.missing = ignore_missing,
};
