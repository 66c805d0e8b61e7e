/* The text of -e kvm=. */
#pragma once

#include "event/vcpu.h"
#include "output/text/text_writer.h"

/* After the result of a KVM_RUN. */
void add_vcpu_exit(struct buffer *buffer, const struct call *call);

/* Whole lines, to follow the call's: the state before it, and after. */
void add_vcpu_states(struct text_writer *text, const struct call *call);
