/*
 * The source behind all points: their rings, their definitions, and the steps of their sites.
 * Sources that attach programs to sites come after it, and are freed before or after it.
 */
#pragma once

#include "abi/point_steps.h"
#include "capture/source.h"
#include "event/point.h"

struct point_engine;

/* Freeing its source frees it. */
struct point_engine *point_engine_new(void);
struct source *point_engine_source(struct point_engine *engine);

/* Before the start: a return probe that is resolved later may show values of its entry. */
void point_engine_expect_kept_calls(struct point_engine *engine);

/* The rest may be called from any thread, before or after the start. */

/*
 * Puts the definition into the stream before any hit, and returns its id. Several points may have
 * one name, as when a library that is loaded later has other variables.
 */
u32 point_engine_define(struct point_engine *engine, const struct point *point);

/* Puts what the user has been told about a probe into the stream, for whoever reads it later. */
void point_engine_warn(struct point_engine *engine, const char *warning);

/*
 * Copies a finished plan, and returns the site's number for record_probe() in bpf/point_hooks.h.
 * Equal plans share a number. Returns 0 if there is no room, which only happens after the start.
 */
u32 point_engine_add_site(struct point_engine *engine, u32 point, const struct point_step *steps,
			  size_t step_count);

/* The kernel skips a program while another runs on the CPU. The engine's check says if it did. */
void point_engine_watch(struct point_engine *engine, int program);
