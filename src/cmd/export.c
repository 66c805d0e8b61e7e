#include "cmd/commands.h"

int run_export(int argc, char **argv)
{
	return report_error(&(struct error){
		"this version has no 'export'; to trace a program of that name, put -- before it" });
}
