#include "cmd/commands.h"

int run_summary(int argc, char **argv)
{
	return report_error(&(struct error){
		"this version has no 'summary'; to trace a program of that name, put -- before it" });
}
