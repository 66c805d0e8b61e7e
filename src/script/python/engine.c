/* The plug-in that embeds CPython. */
#include "script/python/convert.h"

#include <libgen.h>
#include <poll.h>

#define CONTEXT_MODULE "perf_trace_context"
#define HELPER_FOLDER "%s/scripts/python/Perf-Trace-Util/lib/Perf/Trace"
#define SERVICE_LIMIT 16

static struct script_services *services;
static PyThreadState *resting; /* set while other threads may have the interpreter */
static int exit_status;
static bool reader_gone;

static void wake(void)
{
	if (resting)
		PyEval_RestoreThread(resting);
	resting = NULL;
}

static bool flush_output(void)
{
	PyObject *output = PySys_GetObject("stdout");
	PyObject *closed = output ? PyObject_GetAttrString(output, "closed") : NULL;
	bool is_open = closed == Py_False;

	PyErr_Clear();
	Py_XDECREF(closed);

	PyObject *result = is_open ? PyObject_CallMethod(output, "flush", NULL) : NULL;

	Py_XDECREF(result);
	return result || !is_open;
}

static int status_of_exit(PyObject *exception)
{
	PyObject *code = PyObject_GetAttrString(exception, "code");
	int status = code != Py_None;

	if (code && PyLong_Check(code))
		status = (int)PyLong_AsLong(code);
	else if (code && code != Py_None)
		PySys_FormatStderr("%S\n", code);
	PyErr_Clear();
	Py_XDECREF(code);
	return status;
}

static bool output_is_broken(void)
{
	struct pollfd output = { STDOUT_FILENO };

	return poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

static enum script_outcome take_exception(void)
{
	PyObject *type, *exception, *traceback;

	PyErr_Fetch(&type, &exception, &traceback);
	PyErr_NormalizeException(&type, &exception, &traceback);
	flush_output();
	PyErr_Clear();
	reader_gone =
		PyErr_GivenExceptionMatches(type, PyExc_BrokenPipeError) && output_is_broken();
	if (!reader_gone && !PyErr_GivenExceptionMatches(type, PyExc_SystemExit)) {
		PyErr_Restore(type, exception, traceback);
		PyErr_PrintEx(false);
		exit_status = 1;
		return SCRIPT_FAILED;
	}
	exit_status = reader_gone ? 0 : status_of_exit(exception);
	Py_XDECREF(type);
	Py_XDECREF(exception);
	Py_XDECREF(traceback);
	return SCRIPT_EXITED;
}

static enum script_outcome outcome_of(PyObject *result)
{
	if (!result)
		return take_exception();
	Py_DECREF(result);
	return SCRIPT_GOES_ON;
}

static PyObject *call_service(PyObject *index, PyObject *arguments)
{
	PyObject *first = PyTuple_GET_SIZE(arguments) ? PyTuple_GET_ITEM(arguments, 0) : Py_None;
	uint64_t number = PyLong_Check(first) ? PyLong_AsUnsignedLongMask(first) : 0;
	struct script_value value =
		services->call(services, PyLong_AsSize_t(index), (int64_t)number);

	return python_object(&value);
}

/* Takes the reference. */
static bool set_global(PyObject *module, const char *name, PyObject *object)
{
	bool ok = module && object && !PyObject_SetAttrString(module, name, object);

	Py_XDECREF(object);
	return ok;
}

static bool add_context_module(PyObject *script)
{
	static PyMethodDef methods[SERVICE_LIMIT];
	static const struct script_value context = { SCRIPT_CONTEXT };
	PyObject *module = PyImport_AddModule(CONTEXT_MODULE);
	bool ok = set_global(module, "perf_script_context", python_object(&context)) &&
		  set_global(script, "perf_script_context", python_object(&context));

	for (size_t i = 0; ok && i < SERVICE_LIMIT && services->names[i]; i++) {
		PyObject *index = PyLong_FromSize_t(i);

		methods[i] = (PyMethodDef){ services->names[i], call_service, METH_VARARGS };
		ok = set_global(module, services->names[i], PyCFunction_New(&methods[i], index));
		Py_XDECREF(index);
	}
	return ok;
}

static bool add_to_path(Py_ssize_t position, const char *format, const char *text)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), format, text);

	PyObject *entry = PyUnicode_DecodeFSDefault(folder);
	bool ok = entry && !PyList_Insert(PySys_GetObject("path"), position, entry);

	Py_XDECREF(entry);
	return ok;
}

static bool set_path(const struct script_setup *setup)
{
	char script[PATH_MAX];

	return add_to_path(0, "%s", realpath(setup->argv[0], script) ? dirname(script) : ".") &&
	       add_to_path(PY_SSIZE_T_MAX, HELPER_FOLDER, getenv("PERF_EXEC_PATH")) &&
	       add_to_path(PY_SSIZE_T_MAX, HELPER_FOLDER, setup->folder);
}

static PyStatus initialize(char **argv)
{
	PyPreConfig early;
	PyConfig config;
	int argc = 0;

	while (argv[argc])
		argc++;
	PyPreConfig_InitPythonConfig(&early);
	early.utf8_mode = true;
	early.configure_locale = false;

	PyStatus status = Py_PreInitialize(&early);

	if (PyStatus_Exception(status))
		return status;
	PyConfig_InitPythonConfig(&config);
	config.parse_argv = config.install_signal_handlers = config.write_bytecode = false;
	/* Else the library of whichever python3 is first on the PATH would be taken. */
	status = PyConfig_SetBytesString(&config, &config.program_name, PYTHON_PROGRAM);
	if (!PyStatus_Exception(status))
		status = PyConfig_SetBytesArgv(&config, argc, argv);
	if (!PyStatus_Exception(status))
		status = Py_InitializeFromConfig(&config);
	PyConfig_Clear(&config);
	return status;
}

static enum script_outcome start(const struct script_setup *setup)
{
	const char *path = setup->argv[0];
	PyStatus status = initialize(setup->argv);

	if (PyStatus_Exception(status)) {
		fprintf(stderr, "Python cannot start: %s\n", status.err_msg ?: "no reason given");
		exit_status = 1;
		return SCRIPT_FAILED;
	}
	services = setup->services;

	PyObject *script = PyImport_AddModule("__main__");

	if (!set_global(script, "__file__", PyUnicode_DecodeFSDefault(path)) || !set_path(setup) ||
	    !add_context_module(script))
		return take_exception();

	PyObject *globals = PyModule_GetDict(script);
	FILE *file = fopen(path, "rbe");

	return outcome_of(file ? PyRun_FileEx(file, path, Py_file_input, globals, globals, true)
			       : PyErr_SetFromErrnoWithFilename(PyExc_OSError, path));
}

/* The reference is kept to the end. */
static struct script_function *find(const char *helper, const char *name)
{
	wake();

	PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), helper ?: "__main__");
	PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;

	PyErr_Clear();
	if (function && !PyCallable_Check(function))
		Py_CLEAR(function);
	return (struct script_function *)function;
}

static bool describe(struct script_function *handler, struct script_signature *signature)
{
	wake();

	PyObject *function = (PyObject *)handler;
	int bound = PyMethod_Check(function);

	if (bound)
		function = PyMethod_GET_FUNCTION(function);
	if (!PyFunction_Check(function))
		return false;

	PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
	PyObject *defaults = PyFunction_GET_DEFAULTS(function);
	Py_ssize_t count = code->co_argcount - bound;
	Py_ssize_t optional = defaults ? PyTuple_GET_SIZE(defaults) : 0;

	if (count < 0 || count > ARGUMENT_LIMIT)
		return false;

	PyObject *names = PyObject_GetAttrString((PyObject *)code, "co_varnames");

	signature->count = count;
	signature->required = optional < count ? count - optional : 0;
	signature->takes_more = code->co_flags & CO_VARARGS;
	/* The code object keeps the strings alive. */
	for (Py_ssize_t i = 0; i < count; i++)
		signature->names[i] =
			(names ? PyUnicode_AsUTF8(PyTuple_GET_ITEM(names, i + bound)) : NULL) ?: "";
	PyErr_Clear();
	Py_XDECREF(names);
	return true;
}

static enum script_outcome call(struct script_function *function,
				const struct script_value *arguments, size_t count)
{
	PyObject *objects[ARGUMENT_LIMIT], *result = NULL;
	size_t made = 0;

	wake();
	while (made < count && (objects[made] = python_object(&arguments[made])))
		made++;
	if (made == count)
		result = PyObject_Vectorcall((PyObject *)function, objects, count, NULL);
	while (made)
		Py_DECREF(objects[--made]);
	return outcome_of(result);
}

static enum script_outcome rest(void)
{
	wake();
	if (PyErr_CheckSignals() || !flush_output())
		return take_exception();
	resting = PyEval_SaveThread();
	return SCRIPT_GOES_ON;
}

static int stop(void)
{
	if (!Py_IsInitialized())
		return exit_status;
	wake();
	if (!exit_status && !reader_gone && !flush_output())
		take_exception();
	/* Else what cannot be written would be reported again. */
	if (reader_gone || !flush_output()) {
		PyErr_Clear();
		PySys_SetObject("stdout", Py_None);
	}
	python_forget_objects();
	return Py_FinalizeEx() ? 1 : exit_status;
}

__attribute__((visibility("default"))) const struct script_engine spoor_script_engine = {
	ENGINE_INTERFACE, start, find, describe, call, rest, stop,
};
