#include "script/perl/convert.h"

/* Scripts only hand it back. */
#define CONTEXT_COOKIE 1

static SV *new_array(PerlInterpreter *my_perl, const struct script_value *value)
{
	AV *array = newAV();

	for (const struct script_value *next = value->first; next; next = next->next)
		av_push(array, new_scalar(my_perl, next));
	return (SV *)array;
}

static SV *new_hash(PerlInterpreter *my_perl, const struct script_value *value)
{
	HV *hash = newHV();

	for (const struct script_value *next = value->first; next; next = next->next)
		hv_store(hash, next->key, (I32)strlen(next->key), new_scalar(my_perl, next), 0);
	return (SV *)hash;
}

static bool is_untouched_empty_array(SV *scalar)
{
	SV *array = SvROK(scalar) ? SvRV(scalar) : NULL;

	return array && SvTYPE(array) == SVt_PVAV && SvREFCNT(array) == 1 && !SvOBJECT(array) &&
	       !SvMAGICAL(array) && AvFILLp((AV *)array) < 0;
}

static void set_reference(PerlInterpreter *my_perl, SV *scalar, SV *referent)
{
	sv_setsv(scalar, sv_2mortal(newRV_noinc(referent)));
}

static void set_bytes(PerlInterpreter *my_perl, SV *scalar, const char *bytes, size_t size)
{
	/* Writing would undo the sharing of the buffer with the script's copies. */
	if ((SvFLAGS(scalar) & (SVf_OK | SVf_UTF8)) == (SVf_POK | SVp_POK) &&
	    SvCUR(scalar) == size && !memcmp(SvPVX(scalar), bytes, size))
		return;
	sv_setpvn(scalar, size ? bytes : "", size);
	SvUTF8_off(scalar);
}

static void set_integer(PerlInterpreter *my_perl, SV *scalar, IV number)
{
	if (SvFLAGS(scalar) == (SVt_IV | SVf_IOK | SVp_IOK))
		SvIV_set(scalar, number);
	else
		sv_setiv(scalar, number);
}

void set_scalar(PerlInterpreter *my_perl, SV *scalar, const struct script_value *value)
{
	switch (value->kind) {
	case SCRIPT_UNSIGNED:
		if (value->number > IV_MAX)
			return sv_setuv(scalar, value->number);
		__attribute__((fallthrough));
	case SCRIPT_BOOLEAN:
	case SCRIPT_SIGNED:
		return set_integer(my_perl, scalar, (IV)value->number);
	case SCRIPT_FLOAT:
		return sv_setnv(scalar, value->real);
	case SCRIPT_LONG_INTEGER:
	case SCRIPT_TEXT:
	case SCRIPT_BYTES:
	case SCRIPT_BYTE_ARRAY:
		return set_bytes(my_perl, scalar, value->bytes, value->size);
	case SCRIPT_LIST:
	case SCRIPT_TUPLE:
		if (value->first || !is_untouched_empty_array(scalar))
			set_reference(my_perl, scalar, new_array(my_perl, value));
		return;
	case SCRIPT_MAP:
		return set_reference(my_perl, scalar, new_hash(my_perl, value));
	case SCRIPT_CONTEXT:
		return set_integer(my_perl, scalar, CONTEXT_COOKIE);
	default:
		return sv_set_undef(scalar);
	}
}

SV *new_scalar(PerlInterpreter *my_perl, const struct script_value *value)
{
	if (value->kind == SCRIPT_LIST)
		return newRV_noinc(new_array(my_perl, value));
	if (value->kind == SCRIPT_MAP)
		return newRV_noinc(new_hash(my_perl, value));

	SV *scalar = newSV(0);

	set_scalar(my_perl, scalar, value);
	return scalar;
}
