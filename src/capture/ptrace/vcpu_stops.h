/* -e kvm=: adds a vCPU's state to the records of each KVM_RUN. */
#pragma once

#include "capture/source.h"
#include "event/vcpu.h"

/* At most `data_limit` bytes of port I/O are kept. */
struct source *vcpu_source_new(enum vcpu_detail detail, u32 data_limit);
