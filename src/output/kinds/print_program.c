#include "output/kinds/print_program.h"

#include <ctype.h>
#include <event-parse.h>
#include <stdlib.h>

#include "base/memory.h"
#include "event/tracepoint.h"
#include "output/kinds/print_terms.h"

#define WIDTH_LIMIT 256

/* Some literal text, then a conversion unless it is the last. */
struct step {
	u32 literal_size;
	char conversion; /* as in printf; 'f' for %ps and 'F' for %pS */
	u8 shift;	 /* the bits that the length modifier drops */
	bool left;
	bool zeros;
	bool prefixed;
	u32 width;
	const struct term *term;
};

struct print_program {
	struct buffer literals;
	struct step *steps;
	size_t step_count;
	struct terms terms;
};

void print_program_free(struct print_program *program)
{
	if (!program)
		return;
	buffer_free(&program->literals);
	free(program->steps);
	terms_free(&program->terms);
	free(program);
}

static const char *take_literal(const char *next, struct buffer *literals)
{
	while (*next && (*next != '%' || next[1] == '%')) {
		char c = *next++;

		if (c == '%') {
			next++;
		} else if (c == '\\' && *next) {
			c = *next++;
			c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c);
		}
		buffer_add_char(literals, c);
	}
	return next;
}

static const char *take_length(const char *next, struct step *step)
{
	static const struct {
		const char *letters;
		u8 shift;
	} lengths[] = {
		{ "hh", 56 }, { "h", 48 }, { "ll", 0 }, { "l", 0 }, { "L", 0 }, { "z", 0 }
	};

	step->shift = 32;
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (!strncmp(next, lengths[i].letters, strlen(lengths[i].letters))) {
			step->shift = lengths[i].shift;
			return next + strlen(lengths[i].letters);
		}
	}
	return next;
}

/* Returns what follows it, or NULL if it is not supported. */
static const char *take_conversion(const char *next, struct step *step)
{
	for (; *next && strchr("-#0", *next); next++) {
		step->left |= *next == '-';
		step->prefixed |= *next == '#';
		step->zeros |= *next == '0';
	}
	while (isdigit((unsigned char)*next) && step->width < WIDTH_LIMIT)
		step->width = step->width * 10 + *next++ - '0';
	next = take_length(next, step);
	step->conversion = *next++;
	if (step->conversion != 'p')
		return step->conversion && strchr("diuxos", step->conversion) ? next : NULL;
	step->shift = 0;
	if (step->width || step->prefixed)
		return NULL;
	if (!isalnum((unsigned char)*next))
		return next;
	step->conversion = strchr("sf", *next) ? 'f' : 'F';
	return strchr("sSfF", *next) ? next + 1 : NULL;
}

static bool compile(struct print_program *program, const struct tep_print_fmt *print)
{
	const struct tep_print_arg *argument = print->args;

	for (const char *next = print->format;; argument = argument->next) {
		size_t start = program->literals.size;

		next = take_literal(next, &program->literals);

		struct step step = { program->literals.size - start };
		bool is_last = !*next;

		if (!is_last) {
			next = take_conversion(next + 1, &step);
			step.term = (step.conversion == 's' ? text_term : number_term)(
				&program->terms, argument);
			if (!next || !step.term || (step.width && !term_takes_width(step.term)))
				return false;
		}
		APPEND(program->steps, program->step_count, step);
		if (is_last)
			return true;
	}
}

struct print_program *print_program_new(const struct point *point)
{
	struct tep_event *event = tracepoint_event(point);

	if (!event || event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE) ||
	    !event->print_fmt.format)
		return NULL;

	struct print_program *program = allocate(1, sizeof(*program));

	program->terms.event = event;
	if (compile(program, &event->print_fmt)) {
		buffer_text(&program->literals);
		return program;
	}
	print_program_free(program);
	return NULL;
}

static void add_pointer(struct buffer *buffer, const struct step *step, u64 value,
			const struct point_hit *hit)
{
	u64 start = 0;
	const char *symbol =
		step->conversion == 'p' ? NULL : kernel_symbol_at(hit->definitions, value, &start);

	if (!value && step->conversion == 'p')
		return buffer_add_text(buffer, "(nil)");
	if (symbol)
		buffer_add_text(buffer, symbol);
	if (!symbol || step->conversion == 'F') {
		buffer_add_text(buffer, symbol ? "+0x" : "0x");
		buffer_add_hex(buffer, symbol ? value - start : value, 0);
	}
}

/* Returns the size of the sign or prefix, which zeros come after. */
static size_t add_number(struct buffer *buffer, const struct step *step, u64 value)
{
	s64 extended = (s64)(value << step->shift) >> step->shift;
	u64 masked = value << step->shift >> step->shift;
	size_t prefix = step->prefixed && masked ? strlen("0x") : 0;

	switch (step->conversion) {
	case 'x':
		if (prefix)
			buffer_add_text(buffer, "0x");
		buffer_add_hex(buffer, masked,
			       step->zeros && !step->left && !prefix ? step->width : 0);
		return prefix;
	case 'u':
		buffer_add_unsigned(buffer, masked);
		return 0;
	case 'o':
		buffer_printf(buffer, prefix ? "0%llo" : "%llo", masked);
		return 0;
	default:
		buffer_add_signed(buffer, extended);
		return extended < 0;
	}
}

static void pad(struct buffer *buffer, const struct step *step, size_t start, size_t prefix)
{
	bool zeros = step->zeros && !step->left && step->conversion != 's';
	size_t missing = start + step->width - buffer->size;
	size_t gap = step->left ? buffer->size : zeros ? start + prefix : start;

	buffer_reserve(buffer, missing);
	memmove(buffer->bytes + gap + missing, buffer->bytes + gap, buffer->size - gap);
	memset(buffer->bytes + gap, zeros ? '0' : ' ', missing);
	buffer->size += missing;
}

bool print_program_run(const struct print_program *program, const struct point_hit *hit,
		       struct buffer *buffer)
{
	const char *literal = program->literals.bytes;

	if (hit->size < program->terms.data_size)
		return false;
	for (const struct step *step = program->steps;; step++) {
		buffer_add(buffer, literal, step->literal_size);
		literal += step->literal_size;
		if (!step->conversion)
			return true;

		size_t start = buffer->size, prefix = 0;

		if (step->conversion == 's')
			term_add_text(step->term, hit, buffer);
		else if (step->conversion == 'p' || (step->conversion | ' ') == 'f')
			add_pointer(buffer, step, term_number(step->term, hit), hit);
		else
			prefix = add_number(buffer, step, term_number(step->term, hit));
		if (buffer->size - start < step->width)
			pad(buffer, step, start, prefix);
	}
}
