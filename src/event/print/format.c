/*
 * Compiles a tracepoint's print format into steps, and runs them. libtraceevent's printing trusts
 * each length and index in a hit, keeps state, and takes many times as long.
 */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/scoped.h"
#include "event/print/expression.h"

#define WIDTH_LIMIT 4096
#define TEXT_LIMIT (1 << 20)

struct print_step;
typedef void step_function(struct print_run *run, const struct print_step *step, int width,
			   int precision);

/* Some literal text, then a conversion unless it is the last. */
struct print_step {
	const char *literal;
	size_t literal_size;
	step_function *add;
	const char *flags;
	const char *letters; /* the conversion, or what follows a p */
	u8 shift;	     /* the bits that the length modifier drops */

	/* A star's term, or else the number. The precision is -1 if there is none. */
	struct step_size {
		const struct term *term;
		int number;
	} width, precision;
	const struct term *term;
};

struct print_format {
	struct print_step *steps;
	size_t step_count;
	u64 data_size;
};

static void add_integer(struct print_run *run, const struct print_step *step, int width,
			int precision)
{
	char letter = *step->letters, format[16];
	bool is_signed = letter == 'd' || letter == 'i', has_zeros = *step->flags == '0';
	u64 top = term_number(run, step->term) << step->shift;
	u64 value = is_signed ? (u64)((s64)top >> step->shift) : top >> step->shift;
	bool is_plain = precision < 0 && width >= 0 && !step->flags[has_zeros];

	/* printf takes several times as long. */
	if (is_plain && letter == 'x' && (has_zeros || !width))
		return buffer_add_hex(run->buffer, value, width);
	if (is_plain && is_signed && !width)
		return buffer_add_signed(run->buffer, (s64)value);
	if (is_plain && (letter == 'u' || (is_signed && (s64)value >= 0)))
		return buffer_add_padded(run->buffer, value, width, has_zeros ? '0' : ' ');
	stpcpy(stpcpy(stpcpy(stpcpy(format, "%"), step->flags), "*.*ll"), step->letters);
	buffer_printf(run->buffer, format, width, precision, value);
}

static void add_text(struct print_run *run, const struct print_step *step, int width, int precision)
{
	struct buffer *buffer = run->buffer;
	size_t start = buffer->size;

	if (*step->letters == 'c')
		buffer_add_char(buffer, (char)term_number(run, step->term));
	else
		term_add_text(run, step->term);

	size_t size = MIN(buffer->size - start, (size_t)precision);

	buffer->size = start + size;
	if (size >= (size_t)abs(width))
		return;

	size_t missing = abs(width) - size;

	buffer_repeat(buffer, ' ', missing);
	if (width > 0 && !strchr(step->flags, '-')) {
		memmove(buffer->bytes + start + missing, buffer->bytes + start, size);
		memset(buffer->bytes + start, ' ', missing);
	}
}

static void add_pointer(struct print_run *run, const struct print_step *step, int width,
			int precision)
{
	bool is_code = *step->letters && strchr("sSfFB", *step->letters);
	u64 value = term_number(run, step->term), start = 0;
	const char *symbol =
		is_code ? kernel_symbol_at(run->hit->definitions, value, &start) : NULL;

	if (!value && !is_code)
		return buffer_add_text(run->buffer, "(nil)");
	if (symbol)
		buffer_add_text(run->buffer, symbol);
	if (!symbol || isupper((u8)*step->letters)) {
		buffer_add_text(run->buffer, symbol ? "+0x" : "0x");
		buffer_add_hex(run->buffer, symbol ? value - start : value, 0);
	}
}

/* What a pointer into the hit points to. */
static void add_pointee(struct print_run *run, const struct print_step *step, int width,
			int precision)
{
	char form = step->letters[1];

	if (*step->letters == 'h')
		term_add_hex(run, step->term, abs(width) ?: !step->width.term,
			     form == 'C'   ? ":"
			     : form == 'D' ? "-"
			     : form == 'N' ? ""
					   : " ");
	else if (*step->letters == 'b')
		term_add_bit_list(run, step->term, abs(width));
	else
		term_add_address(run, step->term, step->letters);
}

static void add_unknown(struct print_run *run, const struct print_step *step, int width,
			int precision)
{
	buffer_add_char(run->buffer, '?');
}

struct format_compiler {
	struct expression_parser arguments;
	const char *next;
	bool failed;
};

static const char *take_literal(const char *next, struct buffer *literals)
{
	while (*next && (*next != '%' || next[1] == '%' || !next[1])) {
		next += *next == '%' && next[1];
		buffer_add_char(literals, take_quoted_char(&next));
	}
	return next;
}

static const char *take_letters(struct format_compiler *compiler, size_t count)
{
	compiler->next += count;
	return arena_copy(compiler->arguments.terms.arena, compiler->next - count, count);
}

static const struct term *take_argument(struct format_compiler *compiler, term_conversion *convert)
{
	const struct term *term =
		convert(&compiler->arguments.terms, parse_argument(&compiler->arguments));

	compiler->failed |= !term;
	return term;
}

static bool take_char(struct format_compiler *compiler, char wanted)
{
	return *compiler->next == wanted && compiler->next++;
}

static struct step_size take_size(struct format_compiler *compiler)
{
	int number = 0;

	if (take_char(compiler, '*'))
		return (struct step_size){ take_argument(compiler, as_number) };
	while (isdigit((u8)*compiler->next) && number < WIDTH_LIMIT)
		number = number * 10 + *compiler->next++ - '0';
	return (struct step_size){ .number = number };
}

static u8 take_length(struct format_compiler *compiler)
{
	size_t count = strspn(compiler->next, "hlLzZjt");

	compiler->next += count;
	return !count ? 32 : compiler->next[-1] != 'h' ? 0 : count == 1 ? 48 : 56;
}

/* As in the kernel, all letters and digits after a p belong to it. */
static void take_pointer(struct format_compiler *compiler, struct print_step *step)
{
	size_t count = 0;

	while (isalnum((u8)compiler->next[count]))
		count++;
	step->letters = take_letters(compiler, count);

	bool is_followed =
		count && (strchr("IiMmUh", *step->letters) || !strcmp(step->letters, "bl"));

	step->add = is_followed ? add_pointee : add_pointer;
	step->term = take_argument(compiler, is_followed ? as_bytes : as_number);
}

static void take_conversion(struct format_compiler *compiler, struct print_step *step)
{
	step->flags = take_letters(compiler, MIN(strspn(compiler->next, "-+ #0"), 5));
	step->width = take_size(compiler);
	step->precision =
		take_char(compiler, '.') ? take_size(compiler) : (struct step_size){ .number = -1 };
	step->shift = take_length(compiler);
	if (take_char(compiler, 'p'))
		return take_pointer(compiler, step);

	char letter = *compiler->next;

	compiler->failed |= !letter || !strchr("diuxXocs", letter);
	step->letters = take_letters(compiler, !!letter);
	step->add = letter == 's' || letter == 'c' ? add_text : add_integer;
	step->term = take_argument(compiler, letter == 's' ? as_text : as_number);
}

/* A plain %p only tells objects apart, as the kernel prints a hash, so its base does not matter. */
static bool shows_unknown(const struct print_step *step)
{
	return step->term && step->term->is_unknown && (step->add != add_pointer || *step->letters);
}

static const struct print_format *compile(struct format_compiler *compiler)
{
	struct arena *arena = compiler->arguments.terms.arena;
	struct print_format format = { 0 };
	SCOPED_BUFFER struct buffer literal = { 0 };

	for (bool is_last = false; !is_last && !compiler->failed; literal.size = 0) {
		compiler->next = take_literal(compiler->next, &literal);

		struct print_step step = { arena_copy(arena, literal.bytes, literal.size),
					   literal.size };

		is_last = !take_char(compiler, '%');
		if (!is_last)
			take_conversion(compiler, &step);
		if (shows_unknown(&step))
			step.add = add_unknown;
		ARENA_APPEND(arena, format.steps, format.step_count, step);
	}
	format.data_size = compiler->arguments.terms.data_size;
	return compiler->failed ? NULL : arena_copy(arena, &format, sizeof(format));
}

/* The kernel does not always escape the quotes within the text. */
static const char *closing_quote(const char *next)
{
	for (; *next; take_quoted_char(&next)) {
		if (*next == '"' && (next[1] == ',' || !next[1 + strspn(next + 1, " \n")]))
			return next;
	}
	return NULL;
}

void tracepoint_compile(struct point *point)
{
	const char *text = text_after(point->format, "\nprint fmt: \""), *end = closing_quote(text);

	point->is_compiled = true;
	/* The kernel prints those of ftrace in ways of their own. */
	if (!end || strlen(point->format) > FORMAT_SIZE_LIMIT || !strcmp(point->system, "ftrace"))
		return;

	struct format_compiler compiler = { { { &point->arena }, .next = end + 1 },
					    arena_copy(&point->arena, text, end - text) };

	compiler.arguments.fields = tracepoint_layout(point, &compiler.arguments.field_count);
	point->print_format = compile(&compiler);
}

static inline int size_of(struct print_run *run, struct step_size size)
{
	int number = size.term ? (int)term_number(run, size.term) : size.number;

	return size.term ? MAX(MIN(number, (int)POINT_DATA_LIMIT), -WIDTH_LIMIT) : number;
}

bool add_tracepoint_text(struct buffer *buffer, const struct point_hit *hit)
{
	const struct print_format *format = hit->point->print_format;
	struct print_run run = { hit, buffer };
	size_t start = buffer->size;

	if (!format || hit->size < format->data_size)
		return false;
	for (const struct print_step *step = format->steps; !run.failed; step++) {
		buffer_add(buffer, step->literal, step->literal_size);
		if (!step->add)
			return true;
		step->add(&run, step, size_of(&run, step->width), size_of(&run, step->precision));
		run.failed |= buffer->size - start > TEXT_LIMIT;
	}
	buffer->size = start;
	return false;
}

bool add_tracepoint_line(struct buffer *buffer, const struct point_hit *hit)
{
	size_t start = buffer->size;

	if (hit->point->kind != POINT_TRACEPOINT || !add_tracepoint_text(buffer, hit))
		return false;
	while (buffer->size > start &&
	       (buffer->bytes[buffer->size - 1] == ' ' || buffer->bytes[buffer->size - 1] == '\n'))
		buffer->size--;
	return true;
}
