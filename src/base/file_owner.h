/* Whose files spoor's are: those of the user who runs it, or under sudo, of the one who called it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns false unless this is root under sudo. The group is -1 if it is not known. */
bool sudo_caller(uid_t *uid, gid_t *gid);

/* Whether it is this user, the caller of sudo, or root. */
bool is_trusted_owner(uid_t uid);

/* Gives an open file to the user, and takes away everyone else's access. */
void make_private(int fd);

/* Likewise for the files that this thread creates from now on. It is for scripts. */
void make_new_files_private(void);
