/* The source of page faults. */
#pragma once

#include "capture/source.h"

struct source *fault_source_new(void);

/* If not, the error says what to do about it. */
bool faults_can_be_watched(struct error *error);
