/*
 * perf passes arguments by position, so a handler breaks when the kernel adds a field. Here one
 * that names only fields gets those, wherever they are; any other gets them by position, as in
 * perf.
 */
#include "script/binding.h"

#include <sys/param.h>

#define NO_SOURCE UINT16_MAX
#define LINE_WIDTH 72

static const char *const common_names[COMMON_ARGUMENT_COUNT] = {
	"event_name",	"context",    "common_cpu",  "common_secs",
	"common_nsecs", "common_pid", "common_comm", "common_callchain",
};

bool signature_takes(const struct script_signature *signature, size_t count)
{
	return !signature || (signature->required <= count &&
			      (count <= signature->count || signature->takes_more));
}

static void bind_in_order(struct binding *binding, size_t field_count)
{
	for (binding->count = 0; binding->count < COMMON_ARGUMENT_COUNT; binding->count++)
		binding->sources[binding->count] = binding->count;
	for (size_t i = 0; i < field_count && binding->count < ARGUMENT_LIMIT - 1; i++)
		binding->sources[binding->count++] = SOURCE_FIRST_FIELD + i;
}

static const char *without_underscores(const char *name)
{
	return name + strspn(name, "_");
}

static u16 source_named(const char *name, const struct script_fields *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		if (!strcmp(name, fields->all[i].parameter))
			return SOURCE_FIRST_FIELD + i;
	}
	for (size_t i = 0; i < fields->count; i++) {
		const char *field = without_underscores(fields->all[i].name);

		if (!strcmp(without_underscores(name), field) ||
		    (!strcmp(name, "nr") && !strcmp(field, "syscall_nr")))
			return SOURCE_FIRST_FIELD + i;
	}
	if (!strcmp(name, "common_callchain") || !strcmp(name, "callchain"))
		return SOURCE_CALLCHAIN;
	return strcmp(name, "perf_sample_dict") != 0 ? NO_SOURCE : SOURCE_SAMPLE_MAP;
}

/* The first seven may have any names. So may the callchain, which old handlers lack. */
static bool bind_by_name(struct binding *binding, const struct script_signature *signature,
			 const struct script_fields *fields)
{
	if (signature->count < SOURCE_CALLCHAIN || signature->takes_more)
		return false;
	bind_in_order(binding, 0);
	binding->count = signature->count;
	for (size_t i = SOURCE_CALLCHAIN; i < signature->count; i++) {
		u16 source = source_named(signature->names[i], fields);
		bool names_follow =
			i == SOURCE_CALLCHAIN && i + 1 < signature->count &&
			source_named(signature->names[i + 1], fields) == SOURCE_FIRST_FIELD;

		if (source == NO_SOURCE && !names_follow)
			return false;
		binding->sources[i] = source == NO_SOURCE ? SOURCE_CALLCHAIN : source;
	}
	return true;
}

/* Whether the handler's own names show that it only lacks the last fields. */
static bool is_older(const struct script_signature *signature, size_t field_count,
		     const struct script_fields *fields)
{
	bool confirmed = false;

	for (size_t i = 0; i < field_count; i++) {
		u16 source = source_named(signature->names[COMMON_ARGUMENT_COUNT + i], fields);

		if (source != NO_SOURCE && source != SOURCE_FIRST_FIELD + i)
			return false;
		confirmed |= source != NO_SOURCE;
	}
	return confirmed;
}

bool bind_handler(struct binding *binding, const struct script_signature *signature,
		  const struct script_fields *fields)
{
	if (signature && bind_by_name(binding, signature, fields))
		return true;
	bind_in_order(binding, fields->count);
	if (!signature)
		return true;

	size_t declared = signature->count;
	bool wants_sample =
		declared == binding->count + 1 ||
		(declared > COMMON_ARGUMENT_COUNT &&
		 source_named(signature->names[declared - 1], fields) == SOURCE_SAMPLE_MAP);
	size_t plain = declared - wants_sample;

	if (plain > COMMON_ARGUMENT_COUNT && plain < binding->count && !signature->takes_more &&
	    is_older(signature, plain - COMMON_ARGUMENT_COUNT, fields))
		binding->count = plain;
	if (wants_sample && plain == binding->count)
		binding->sources[binding->count++] = SOURCE_SAMPLE_MAP;
	else if (wants_sample)
		return false;
	return signature_takes(signature, binding->count);
}

bool bind_unhandled(struct binding *binding, const struct script_signature *signature,
		    const struct script_fields *fields, const struct language *language)
{
	if (language->id == LANGUAGE_PERL) {
		bind_in_order(binding, fields->count);
		if (signature && !signature->takes_more && signature->count >= SOURCE_CALLCHAIN)
			binding->count = MIN(binding->count, signature->count);
	} else {
		*binding = (struct binding){
			binding->function,
			signature && signature->count > 3 ? 4 : 3,
			{ SOURCE_NAME, SOURCE_CONTEXT, SOURCE_FIELD_MAP, SOURCE_SAMPLE_MAP },
		};
	}
	return signature_takes(signature, binding->count);
}

void add_parameters(struct buffer *buffer, const struct language *language,
		    const struct script_fields *fields, const char *line_break)
{
	size_t line = buffer->size;

	for (size_t i = 0; i < COMMON_ARGUMENT_COUNT + fields->count; i++) {
		const char *name = i < COMMON_ARGUMENT_COUNT
					   ? common_names[i]
					   : fields->all[i - COMMON_ARGUMENT_COUNT].parameter;
		bool breaks = line_break && (i == COMMON_ARGUMENT_COUNT ||
					     buffer->size - line + strlen(name) > LINE_WIDTH);

		if (i)
			buffer_printf(buffer, ",%s", breaks ? line_break : " ");
		if (breaks)
			line = buffer->size;
		buffer_printf(buffer, "%s%s", language->sigil, name);
	}
}
