#include "script/python/convert.h"

#define KEPT_TEXT_SIZE 55
#define KEPT_TEXT_BITS 10

/* Names, keys and symbols recur. A kept string also keeps its hash. */
struct kept_text {
	PyObject *object;
	unsigned char size;
	char bytes[KEPT_TEXT_SIZE];
};

static struct kept_text kept_texts[1 << KEPT_TEXT_BITS];
static PyObject *context;

/* Bytes that are not UTF-8 become surrogates, which standard output turns back. */
static PyObject *decode(const char *bytes, size_t size)
{
	return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogateescape");
}

static struct kept_text *place_for(const char *bytes, size_t size)
{
	uint64_t head = 0, tail = 0;

	if (size >= sizeof(head)) {
		memcpy(&head, bytes, sizeof(head));
		memcpy(&tail, bytes + size - sizeof(tail), sizeof(tail));
	} else {
		for (size_t i = 0; i < size; i++)
			head = head << 8 | (unsigned char)bytes[i];
	}
	return &kept_texts[(head * 31 + tail + size) * 0x9e3779b97f4a7c15 >> (64 - KEPT_TEXT_BITS)];
}

static PyObject *text_object(const char *bytes, size_t size)
{
	if (size > KEPT_TEXT_SIZE)
		return decode(bytes, size);

	struct kept_text *kept = place_for(bytes, size);

	if (!kept->object || kept->size != size || memcmp(kept->bytes, bytes, size) != 0) {
		Py_XDECREF(kept->object);
		kept->object = decode(bytes, size);
		kept->size = size;
		memcpy(kept->bytes, bytes, size);
	}
	Py_XINCREF(kept->object);
	return kept->object;
}

static PyObject *long_object(const struct script_value *value)
{
	PyObject *digits = decode(value->bytes, value->size);
	PyObject *number = digits ? PyNumber_Long(digits) : NULL;

	Py_XDECREF(digits);
	return number;
}

static PyObject *list_object(const struct script_value *value)
{
	PyObject *list = PyList_New(value->size);
	Py_ssize_t index = 0;

	for (const struct script_value *next = value->first; list && next; next = next->next) {
		PyObject *member = python_object(next);

		if (member)
			PyList_SET_ITEM(list, index++, member);
		else
			Py_CLEAR(list);
	}
	return list;
}

static PyObject *tuple_object(const struct script_value *value)
{
	PyObject *list = list_object(value);
	PyObject *tuple = list ? PyList_AsTuple(list) : NULL;

	Py_XDECREF(list);
	return tuple;
}

static PyObject *map_object(const struct script_value *value)
{
	PyObject *map = PyDict_New();

	for (const struct script_value *next = value->first; map && next; next = next->next) {
		PyObject *key = text_object(next->key, strlen(next->key));
		PyObject *member = key ? python_object(next) : NULL;

		if (!member || PyDict_SetItem(map, key, member))
			Py_CLEAR(map);
		Py_XDECREF(key);
		Py_XDECREF(member);
	}
	return map;
}

PyObject *python_object(const struct script_value *value)
{
	switch (value->kind) {
	case SCRIPT_BOOLEAN:
		return PyBool_FromLong(!!value->number);
	case SCRIPT_SIGNED:
		return PyLong_FromLong((long)value->number);
	case SCRIPT_UNSIGNED:
		return PyLong_FromUnsignedLong(value->number);
	case SCRIPT_LONG_INTEGER:
		return long_object(value);
	case SCRIPT_FLOAT:
		return PyFloat_FromDouble(value->real);
	case SCRIPT_TEXT:
		return text_object(value->bytes, value->size);
	case SCRIPT_BYTES:
		return PyBytes_FromStringAndSize(value->bytes, value->size);
	case SCRIPT_BYTE_ARRAY:
		return PyByteArray_FromStringAndSize(value->bytes, value->size);
	case SCRIPT_LIST:
		return list_object(value);
	case SCRIPT_TUPLE:
		return tuple_object(value);
	case SCRIPT_MAP:
		return map_object(value);
	case SCRIPT_CONTEXT:
		context = context ?: PyCapsule_New(&context, NULL, NULL);
		Py_XINCREF(context);
		return context;
	default:
		Py_RETURN_NONE;
	}
}

void python_forget_objects(void)
{
	for (size_t i = 0; i < 1 << KEPT_TEXT_BITS; i++)
		Py_CLEAR(kept_texts[i].object);
	Py_CLEAR(context);
}
