/* Kernel tracepoints, as their format files describe them. */
#pragma once

#include "event/point.h"

#define TRACEPOINT_HEADER_SIZE 8      /* the common_ fields */
#define FORMAT_SIZE_LIMIT (256 << 10) /* of one that is printed */

struct tep_event;

/* The text may come from a file. Returns NULL if it is not a format. */
struct point *tracepoint_new(const char *system, const char *format, size_t size);

/* The kernel's number for it, which is also its records' common_type. */
u32 tracepoint_id(const struct point *point);

bool tracepoint_prints_symbols(const struct point *point);

struct integer_type {
	u8 size;
	bool is_signed;
};

/* Of C or of the kernel, such as "unsigned short" or "loff_t". Its size is 0 if it is not known. */
struct integer_type integer_type_named(const char *name);

/* A field as its format has it, which is how the print format sees it. */
struct field_layout {
	const char *name;
	struct integer_type type; /* of an array's element */
	enum field_place place;
	u32 offset;
	u32 size;
	bool is_array;
};

/* All of them, also the common_ ones. They last as long as the point. */
const struct field_layout *tracepoint_layout(struct point *point, size_t *count);

/* libtraceevent's view of its format, for the caller to free. NULL if it cannot be made. */
struct tep_event *tracepoint_parse(const struct point *point);
void tracepoint_parse_free(struct tep_event *event);

/* Makes it ready to be printed. */
void tracepoint_compile(struct point *point);

/*
 * Appends the hit as the kernel prints it. Returns false, and adds nothing, if the format needs the
 * kernel's own functions, or the hit lacks what the format refers to.
 */
bool add_tracepoint_text(struct buffer *buffer, const struct point_hit *hit);

/* The same without blanks at its end, and false for the probes of a perf.data. */
bool add_tracepoint_line(struct buffer *buffer, const struct point_hit *hit);

/*
 * What the print format needs of the kernel's memory. A DEFINE_KERNEL_SYMBOL or
 * DEFINE_KERNEL_STRING says what is at one address: the symbol that holds it and where that starts,
 * or the text there.
 */
void add_kernel_symbol(struct buffer *batch, u64 address, u64 start, const char *name);
void add_kernel_string(struct buffer *batch, u64 address, const char *text);

/* These return NULL if it is not defined. */
const char *kernel_symbol_at(const struct definitions *definitions, u64 address, u64 *start);
const char *kernel_string_at(const struct definitions *definitions, u64 address);
