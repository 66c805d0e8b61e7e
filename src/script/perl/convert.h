/* Values as Perl scalars. */
#pragma once

#define PERL_NO_GET_CONTEXT
/* clang-format off */
#include <EXTERN.h>
#include <perl.h>
#include <XSUB.h>
/* clang-format on */

#include "script/engine.h"

/* Text stays bytes, as Perl's own input does. Lists and maps become references. */
void set_scalar(PerlInterpreter *my_perl, SV *scalar, const struct script_value *value);

SV *new_scalar(PerlInterpreter *my_perl, const struct script_value *value);
