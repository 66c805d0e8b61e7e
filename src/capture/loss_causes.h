#pragma once

#include "abi/integers.h"
#include "base/buffer.h"

/*
 * Appends what completes "spoor lost 5 events ", for a set of enum loss_cause, with the remedies.
 * `backlog_trouble` says why the backlog was full.
 */
void add_loss_causes(struct buffer *text, u32 causes, const char *backlog_trouble);
