/*
 * The plug-in that embeds Perl. Handlers run outside any eval, which is faster, so `die` and `exit`
 * both unwind to guarded(). Spoor::Host notes the stack before it is gone.
 */
#include "script/perl/convert.h"

#define HELPER_FOLDER "%s/scripts/perl/Perf-Trace-Util/lib"
#define HELPER_PACKAGE "Perf::Trace::"

EXTERN_C void boot_DynaLoader(PerlInterpreter *my_perl, CV *cv);

/* Perl's macros use this name. */
static PerlInterpreter *my_perl;

static const struct script_setup *setup;
static pthread_t main_thread;
static int exit_status;

/* Arguments are set in place from call to call. */
static SV *scalars[ARGUMENT_LIMIT];

static void call_service(PerlInterpreter *my_perl, CV *cv)
{
	dXSARGS;
	IV number = items && looks_like_number(ST(0)) ? SvIV(ST(0)) : 0;
	struct script_value value =
		setup->services->call(setup->services, CvXSUBANY(cv).any_uv, number);

	SP -= items;
	for (const struct script_value *next = value.kind == SCRIPT_TUPLE ? value.first : &value;
	     next; next = next->next)
		mXPUSHs(new_scalar(my_perl, next));
	PUTBACK;
}

/* perf's own Context.pm, under the user's PERF_EXEC_PATH, has XSLoader call this. */
static void bootstrap(PerlInterpreter *my_perl, CV *cv)
{
	dXSARGS;
	PERL_UNUSED_VAR(items);
	XSRETURN_YES;
}

/* Perl's own handler crashes in a thread without an interpreter, and spoor has some. */
static void take_signal(int number)
{
	if (pthread_equal(pthread_self(), main_thread))
		Perl_csighandler1(number);
	else
		pthread_kill(main_thread, number);
}

static void add_builtins(PerlInterpreter *my_perl)
{
	newXS("DynaLoader::boot_DynaLoader", boot_DynaLoader, __FILE__);
	newXS(HELPER_PACKAGE "Context::bootstrap", bootstrap, __FILE__);
	for (size_t i = 0; setup->services->names[i]; i++) {
		const char *name = form(HELPER_PACKAGE "Context::%s", setup->services->names[i]);

		CvXSUBANY(newXS(name, call_service, __FILE__)).any_uv = i;
	}
}

static enum script_outcome take_exit(void)
{
	SV *traceback = get_sv("Spoor::Host::traceback", 0);

	exit_status = STATUS_EXIT;
	if (PL_exit_flags & PERL_EXIT_EXPECTED)
		return SCRIPT_EXITED;
	if (traceback && SvOK(traceback))
		fputs(SvPV_nolen(traceback), stderr);
	exit_status = 1;
	return SCRIPT_FAILED;
}

/* Perl keeps these, to write $0 over them. */
static char **command_line(int *count)
{
	size_t given = 0;

	while (setup->argv[given])
		given++;

	char *own[] = { "perl", NULL, NULL, "-mSpoor::Host", "--" };
	size_t own_count = sizeof(own) / sizeof(*own);
	char **words = calloc(own_count + given + 1, sizeof(*words));

	if (!words || asprintf(&own[1], "-I" HELPER_FOLDER, getenv("PERF_EXEC_PATH")) < 0 ||
	    asprintf(&own[2], "-I" HELPER_FOLDER, setup->folder) < 0)
		abort();
	memcpy(words, own, sizeof(own));
	memcpy(words + own_count, setup->argv, given * sizeof(*words));
	*count = (int)(own_count + given);
	return words;
}

static enum script_outcome start(const struct script_setup *given)
{
	static char **words;
	char **environment = environ;
	int count;

	setup = given;
	words = command_line(&count);
	PERL_SYS_INIT3(&count, &words, &environment);
	my_perl = perl_alloc();
	perl_construct(my_perl);
	PL_exit_flags |= PERL_EXIT_DESTRUCT_END;
	main_thread = pthread_self();
	PL_csighandlerp = PL_csighandler1p = take_signal;
	PL_origalen = 1; /* leaves the words alone after all */

	int status = perl_parse(my_perl, add_builtins, count, words, NULL);

	if (status) {
		exit_status = !!STATUS_EXIT;
		return exit_status ? SCRIPT_FAILED : SCRIPT_EXITED;
	}
	status = perl_run(my_perl);
	return status || PL_exit_flags & PERL_EXIT_EXPECTED ? take_exit() : SCRIPT_GOES_ON;
}

static struct script_function *find(const char *helper, const char *name)
{
	CV *function = get_cv(
		helper ? form(HELPER_PACKAGE "%s::%s", helper, name) : form("main::%s", name), 0);

	return function && CvROOT(function) ? (struct script_function *)SvREFCNT_inc(function)
					    : NULL;
}

/* Only a sub with a signature declares anything. */
static bool describe(struct script_function *handler, struct script_signature *signature)
{
	CV *function = (CV *)handler;
	OP *op = CvISXSUB(function) ? NULL : CvSTART(function);

	while (op && op->op_type == OP_NEXTSTATE)
		op = op->op_next;
	if (!op || op->op_type != OP_ARGCHECK)
		return false;

	const struct op_argcheck_aux *check = (void *)cUNOP_AUXx(op)->op_aux;

	if (check->params > ARGUMENT_LIMIT)
		return false;
	signature->count = check->params;
	signature->required = check->params - check->opt_params;
	signature->takes_more = check->slurpy;
	for (size_t i = 0; i < signature->count; i++)
		signature->names[i] = "";
	while ((op = op->op_next) && (op->op_type == OP_NEXTSTATE || op->op_type == OP_ARGELEM ||
				      op->op_type == OP_ARGDEFELEM)) {
		size_t index =
			op->op_type == OP_ARGELEM ? PTR2UV(cUNOP_AUXx(op)->op_aux) : SIZE_MAX;

		if (index < signature->count)
			signature->names[index] =
				PadnamePV(PadlistNAMESARRAY(CvPADLIST(function))[op->op_targ]) + 1;
	}
	return true;
}

static void run_function(CV *function, const struct script_value *arguments, size_t count)
{
	dSP;

	PUSHMARK(SP);
	EXTEND(SP, (SSize_t)count);
	for (size_t i = 0; i < count; i++) {
		SV *old = scalars[i];

		/* The script may have kept or changed it through @_. */
		if (!old || SvREFCNT(old) > 1 || SvTYPE(old) >= SVt_PVMG || SvREADONLY(old)) {
			SvREFCNT_dec(old);
			scalars[i] = newSV(0);
		}
		set_scalar(my_perl, scalars[i], &arguments[i]);
		PUSHs(scalars[i]);
	}
	PUTBACK;

	SSize_t results = call_sv((SV *)function, G_VOID);

	PL_stack_sp -= results;
	FREETMPS;
}

static enum script_outcome guarded(struct script_function *function,
				   const struct script_value *arguments, size_t count)
{
	I32 scopes = PL_scopestack_ix;
	int jumped;
	dJMPENV;

	JMPENV_PUSH(jumped);
	if (!jumped)
		run_function((CV *)function, arguments, count);
	JMPENV_POP;
	if (!jumped)
		return SCRIPT_GOES_ON;
	while (PL_scopestack_ix > scopes)
		LEAVE;
	return take_exit();
}

static enum script_outcome rest(void)
{
	return guarded((struct script_function *)get_cv("Spoor::Host::rest", 0), NULL, 0);
}

static int stop(void)
{
	if (!exit_status && get_cv("Spoor::Host::rest", 0))
		rest();

	int status = perl_destruct(my_perl);

	perl_free(my_perl);
	return exit_status ?: status;
}

__attribute__((visibility("default"))) const struct script_engine spoor_script_engine = {
	ENGINE_INTERFACE, start, find, describe, guarded, rest, stop,
};
