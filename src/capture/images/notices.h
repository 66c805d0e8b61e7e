/* The answering end of a channel of bpf/holds.h. A thread goes on once its notice is answered. */
#pragma once

#include <stdbool.h>

#include "abi/image.h"

struct kernel;

struct notices {
	enum notice_channel channel;
	struct channel_state *state;
	struct ring_buffer *ring; /* consuming it answers them */
	int map;		  /* readable while there are notices */
	int registrar;		  /* the program `note_answerer` */
	void (*answer)(void *context, const struct image_notice *notice);
	void *context;
};

/* `answer` and `context` are set already. Sets errno if it fails. */
bool notices_open(struct notices *notices, const struct kernel *kernel,
		  struct image_control *control, enum notice_channel channel);
void notices_close(struct notices *notices);

/* From now on, threads wait for the calling one, as long as it makes progress. */
void notices_take_over(const struct notices *notices);

/* Whether its thread may have gone on before the answer. Valid until that is given. */
bool was_left_unheld(const struct channel_state *state, const struct image_notice *notice);
