/* What the ids that a thread uses stand for, as the kernel programs would describe it. */
#pragma once

#include <sys/types.h>

#include "abi/task_ids.h"

/* spoor's id for it; 0 if there is no such thing, and -1 if that cannot be found out. */
pid_t outer_id_of(pid_t user, struct task_id id);

/* Fills in a piece and its bytes. Returns false if they cannot be found out. */
bool describe_task_id(pid_t user, struct task_id id, enum task_aspect aspect, struct piece *piece);
