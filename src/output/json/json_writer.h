/*
 * Writes values as JSON. A value keeps its plain type whatever happened to it; what was cut,
 * unreadable or not UTF-8, and the paths of descriptors, are remarks that name it by its place.
 */
#pragma once

#include "base/buffer.h"
#include "event/writer.h"

#define JSON_DEPTH_LIMIT 64

enum remark {
	REMARK_CUT,
	REMARK_UNREADABLE,
	REMARK_OPTIMISED_OUT,
	REMARK_BYTES,
	REMARK_PATHS,
	REMARK_COUNT
};

struct json_level {
	u8 kind; /* an enum group */
	u32 count;
	char key[80]; /* of the latest member */
};

struct json_writer {
	struct writer writer;
	struct buffer *buffer;
	bool paths;
	bool key_given;
	unsigned int ignored_depth; /* within a comment */
	unsigned int depth;
	struct json_level levels[JSON_DEPTH_LIMIT];
	struct buffer place;
	struct buffer remarks[REMARK_COUNT];
};

void json_writer_init(struct json_writer *json, struct buffer *buffer, bool paths);
void json_writer_free(struct json_writer *json);

/* Goes on with an object that the caller has opened. */
void json_writer_start(struct json_writer *json, bool filled);

/* Adds the remarks so far as members of the caller's object. */
void json_writer_add_remarks(struct json_writer *json);
