/* Writes values in strace's notation. */
#pragma once

#include "event/writer.h"
#include "output/escape.h"
#include "output/text/palette.h"
#include "output/text/socket_memory.h"

#define GROUP_DEPTH_LIMIT 64

struct text_style {
	enum constant_style constants;
	enum escape_style escapes;
	bool argument_names;
	bool paths;
	bool colour;	/* so the writer's owner gives it a palette */
	bool inner_ids; /* of threads, beside spoor's */
	bool outer_ids; /* beside the pids that a thread in an inner namespace uses */

	/* Returns the name of a process, or NULL. If this is NULL, pids have no names. */
	const char *(*comm_of)(void *context, int pid);
	void *context;
	struct socket_memory *sockets; /* may be NULL */
};

struct thread;

/* Punctuation, of a fixed size so that copying it is a single store. */
struct sign {
#if __has_attribute(nonstring)
	__attribute__((nonstring))
#endif
	char bytes[4];
	u32 size;
};

#define SIGN(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

struct text_group {
	struct sign between;
	u8 kind;
	bool filled;
};

struct text_writer {
	struct writer writer;
	struct text_style style;
	struct buffer *buffer;
	const struct palette *palette; /* NULL for no colour */
	enum colour tone; /* of plain values; only among COLOUR_VALUE do others stand out */
	size_t invisible; /* bytes of colour codes, until the owner clears it */
	const struct thread *thread; /* whose pids these are, or NULL */
	struct sign pending;	     /* what goes before the next value */
	struct text_group group;
	unsigned int depth;
	struct text_group outer_groups[GROUP_DEPTH_LIMIT];
};

void text_writer_init(struct text_writer *text, const struct text_style *style);

/* Starts a list of arguments, or goes on with one that has some already. */
static inline void text_writer_start(struct text_writer *text, bool filled)
{
	static const struct sign none, comma = SIGN(", ");

	text->depth = 0;
	text->pending = filled ? comma : none;
	text->group.between = comma;
	text->group.kind = GROUP_SEQUENCE;
	text->group.filled = filled;
}

static inline bool text_writer_has_arguments(const struct text_writer *text)
{
	return text->depth || text->group.filled;
}

__attribute__((cold)) void text_writer_add_colour(struct text_writer *text, enum colour colour);

static inline void text_writer_colour(struct text_writer *text, enum colour colour)
{
	if (text->palette)
		text_writer_add_colour(text, colour);
}

/* Sets the colour of the values to come. */
static inline void text_writer_tone(struct text_writer *text, enum colour tone)
{
	text->tone = tone;
	text_writer_colour(text, tone);
}

/* Adds the word in a colour of its own, and goes back to the tone. */
static inline void text_writer_add_word(struct text_writer *text, const char *word,
					enum colour colour)
{
	text_writer_colour(text, colour);
	buffer_add_text(text->buffer, word);
	text_writer_colour(text, text->tone);
}

/* <NAME> */
void text_writer_add_comm(struct text_writer *text, const char *comm);

/* ":TID", if the style asks for it and the thread has an inner id. */
void text_writer_add_inner_id(struct text_writer *text, const struct thread *thread);
