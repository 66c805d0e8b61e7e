#include "cmd/commands.h"

int run_probe(int argc, char **argv)
{
	return report_error(&(struct error){
		"this version has no 'probe'; to trace a program of that name, put -- before it" });
}
