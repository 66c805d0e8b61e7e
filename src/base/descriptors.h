/*
 * spoor opens many files in passing, above all in /proc, where a failure means that a thread is
 * gone. So that none of those fails for want of a descriptor, a few are always left free.
 */
#pragma once

#include "base/error.h"

/* Raises the limit as far as is permitted. Fails if that is too low for a capture to start. */
bool descriptors_provide(struct error *error);

/* For a child that is to run with the limit that spoor was given. */
void descriptors_restore_limit(void);

/* For one that stays open. If it is among the last few, closes it and fails with EMFILE. */
int descriptor_keep(int fd);

/* Fails if descriptor_keep() ever did. */
bool descriptors_check(struct error *error);
