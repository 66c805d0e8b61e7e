#include "cmd/commands.h"

int run_script(int argc, char **argv)
{
	return report_error(&(struct error){
		"this version has no 'script'; to trace a program of that name, put -- before it" });
}
