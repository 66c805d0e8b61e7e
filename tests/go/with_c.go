// Go calls C, and C calls Go. Each makes a system call.
package main

/*
#include <unistd.h>
extern void Callback(void);
static __attribute__((noinline)) int in_c(void) { Callback(); return getpgid(0) + 1; }
*/
import "C"
import "syscall"

//export Callback
func Callback() {
	syscall.Getppid()
}

//go:noinline
func work(n int) int {
	return n + int(C.in_c())
}

func main() {
	work(1)
	work(2)
}
