/*
 * Prints a tracepoint's hit with libtraceevent. The library trusts both the format and the record,
 * so a format is used only if its lengths, indices and divisors can be checked first.
 */
#include <ctype.h>
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "base/crash_guard.h"
#include "base/memory.h"
#include "event/tracepoint.h"

#define LENGTH_LIMIT 4096
#define FORMAT_SIZE_LIMIT (256 << 10)
#define NESTING_LIMIT 2000
#define REACH (4 * 0x10000)

/* An operand that must lie within bounds, as that of a field does in most hits. */
struct guard {
	struct tep_format_field *field;
	u64 least;
	u64 most;
};

struct print_format {
	const struct point *point;
	struct tep_handle *handle;
	struct tep_event *event;
	bool usable;
	bool knows_strings;
	struct guard *guards;
	size_t guard_count;
	const struct definitions *definitions;
	struct trace_seq text;
};

static bool is_safe(struct print_format *format, const struct tep_print_arg *arg);

static bool bound(struct print_format *format, const struct tep_print_arg *arg, u64 least, u64 most)
{
	struct tep_format_field *field;
	u64 number;

	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_ATOM:
		number = strtoull(arg->atom.atom, NULL, 0);
		return number >= least && number <= most;
	case TEP_PRINT_FIELD:
		field = tep_find_any_field(format->event, arg->field.name);
		APPEND(format->guards, format->guard_count, ((struct guard){ field, least, most }));
		return field;
	case TEP_PRINT_TYPE:
		return !least && bound(format, arg->typecast.item, least, most);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return !least;
	case TEP_PRINT_OP:
		return !least && !strcmp(arg->op.op, "/") && bound(format, arg->op.left, 0, most) &&
		       bound(format, arg->op.right, 1, INT64_MAX);
	default:
		return false;
	}
}

static bool is_safe_operation(struct print_format *format, const struct tep_print_arg_op *op)
{
	if (!op->op || !op->left || !op->right || !is_safe(format, op->left) ||
	    !is_safe(format, op->right))
		return false;
	if (*op->op == '/' || *op->op == '%')
		return bound(format, op->right, 1, INT64_MAX);
	if (*op->op == '?')
		return op->right->type == TEP_PRINT_OP;
	return *op->op != '[' || bound(format, op->right, 0, LENGTH_LIMIT);
}

static bool is_safe(struct print_format *format, const struct tep_print_arg *arg)
{
	switch (arg ? arg->type : TEP_PRINT_FUNC) {
	case TEP_PRINT_FLAGS:
		return is_safe(format, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_safe(format, arg->symbol.field);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_safe(format, arg->hex.field) &&
		       bound(format, arg->hex.size, 0, LENGTH_LIMIT);
	case TEP_PRINT_INT_ARRAY:
		return is_safe(format, arg->int_array.field) &&
		       bound(format, arg->int_array.count, 0, LENGTH_LIMIT) &&
		       bound(format, arg->int_array.el_size, 1, 8);
	case TEP_PRINT_TYPE:
		return is_safe(format, arg->typecast.item);
	case TEP_PRINT_OP:
		return is_safe_operation(format, &arg->op);
	case TEP_PRINT_FIELD:
		return tep_find_any_field(format->event, arg->field.name);
	case TEP_PRINT_FUNC:
	case TEP_PRINT_BSTRING:
		return false;
	default:
		return true;
	}
}

static char *resolve_symbol(void *context, unsigned long long *address, char **module)
{
	const struct print_format *format = context;

	*module = NULL;
	return (char *)kernel_symbol_at(format->definitions, *address, address);
}

static void free_format(void *content)
{
	struct print_format *format = content;

	trace_seq_destroy(&format->text);
	tep_free(format->handle);
	free(format->guards);
	free(format);
}

static void parse(void *context)
{
	struct print_format *format = context;
	const struct point *point = format->point;
	struct tep_handle *handle = format->handle;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(handle, sizeof(u64));
	tep_set_function_resolver(handle, resolve_symbol, format);
	tep_parse_format(handle, &format->event, point->format, strlen(point->format),
			 point->system);
	if (!format->event)
		return;
	format->usable = !(format->event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE)) &&
			 format->event->print_fmt.format;
	for (struct tep_print_arg *arg = format->event->print_fmt.args; arg; arg = arg->next)
		format->usable = format->usable && is_safe(format, arg);
}

/* The library recurses for each bracket, and for each operator up to the next comma. */
static bool is_within_limits(const char *format)
{
	const char *next = strstr(format, "print fmt:") ?: "";
	u16 at_bracket[NESTING_LIMIT + 1] = { 0 }, brackets = 0, depth = 0;
	char quote = 0;

	for (; *next && depth < NESTING_LIMIT; next++) {
		if (quote && *next == '\\' && next[1])
			next++;
		else if (quote || *next == '"' || *next == '\'')
			quote = (char)(!quote ? *next : *next == quote ? 0 : quote);
		else if (*next == ',')
			depth = at_bracket[brackets];
		else if (strchr("([{", *next))
			at_bracket[++brackets] = ++depth;
		else if (strchr(")]}", *next))
			brackets -= brackets > 0;
		else
			depth += ispunct((u8)*next) && *next != '_';
	}
	return !*next && strlen(format) <= FORMAT_SIZE_LIMIT;
}

static struct print_format *format_of(const struct point *point)
{
	if (point->print_format.content)
		return point->print_format.content;

	struct print_format *format = allocate(1, sizeof(*format));

	trace_seq_init(&format->text);
	format->handle = tep_alloc();
	format->point = point;
	if (format->handle && *point->format && is_within_limits(point->format) &&
	    !call_guarded(parse, format)) {
		format->event = NULL;
		format->usable = false;
	}
	((struct point *)point)->print_format = (struct point_note){ format, free_format };
	return format;
}

struct tep_event *tracepoint_event(const struct point *point)
{
	return format_of(point)->event;
}

/* The library sorts its strings once, and they are all defined before the first hit. */
void tracepoint_resolve(const struct point_hit *hit)
{
	struct print_format *format = format_of(hit->point);
	const char *text;
	size_t position = 0;
	u64 address;

	format->definitions = hit->definitions;
	if (format->knows_strings || !format->event)
		return;
	format->knows_strings = true;
	while ((text = next_kernel_string(hit->definitions, &position, &address))) {
		/* It strips the quotes, and then looks at the two bytes before the end. */
		char *quoted = format_string("\"%s\"", text);

		if (strlen(text) > 1)
			tep_register_print_string(format->handle, quoted, address);
		free(quoted);
	}
}

static bool passes_guards(const struct print_format *format, const u8 *data)
{
	for (size_t i = 0; i < format->guard_count; i++) {
		const struct guard *guard = &format->guards[i];
		u64 number;

		if (tep_read_number_field(guard->field, data, &number) || number < guard->least ||
		    number > guard->most)
			return false;
	}
	return true;
}

bool tracepoint_is_whole(const struct point_hit *hit)
{
	const struct point *point = hit->point;

	if (hit->size < point->fixed_size || hit->size > POINT_DATA_LIMIT)
		return false;
	for (const struct point_field *field = point->fields;
	     field < point->fields + point->field_count; field++) {
		if (field->place != PLACE_FIXED && point_hit_value(hit, field).state != VALUE_WHOLE)
			return false;
	}
	return true;
}

bool add_tracepoint_text(struct buffer *buffer, const struct point_hit *hit)
{
	static u64 padded[REACH / sizeof(u64)];
	struct print_format *format = format_of(hit->point);
	struct tep_record record = { .size = (int)hit->size, .data = padded };
	u16 id = format->event ? format->event->id : 0;

	if (!format->usable || !tracepoint_is_whole(hit))
		return false;
	memcpy(padded, hit->data, hit->size);
	memcpy(padded, &id, sizeof(id));

	bool printable = passes_guards(format, record.data);

	if (printable) {
		tracepoint_resolve(hit);
		trace_seq_reset(&format->text);
		tep_print_event(format->handle, &format->text, &record, "%s", TEP_PRINT_INFO);
		buffer_add(buffer, format->text.buffer, format->text.len);
	}
	memset(padded, 0, hit->size);
	return printable;
}
