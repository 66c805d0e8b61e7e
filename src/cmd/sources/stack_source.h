/* Joins the capture of stacks and mappings to the unwinder. */
#pragma once

#include "capture/images/images.h"
#include "cmd/options/stack_options.h"

struct source *stack_source_new(const struct stack_options *options, struct images *images,
				void (*warn)(const struct error *warning));
