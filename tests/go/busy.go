// Keeps the runtime busy: small calls, preemption, growing stacks, the collector, a signal, a child.
package main

import (
	"runtime"
	"syscall"
)

var sink int
var kept []byte
var rounds = 10000000

//go:noinline
func leaf(n int) int { return n*n + 1 }

//go:noinline
func middle(n int) int { return leaf(n) + leaf(n+1) }

//go:noinline
func spin(done chan int) {
	for i := 0; i < rounds; i++ {
		sink += middle(i)
		if i%512 == 0 {
			kept = make([]byte, 1024)
		}
	}
	done <- 1
}

//go:noinline
func startChild() {
	pid, _ := syscall.ForkExec("/bin/true", []string{"true"}, nil)
	syscall.Wait4(pid, nil, 0, nil)
}

//go:noinline
func interrupt() {
	runtime.LockOSThread()
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGURG)
}

func main() {
	if _, brief := syscall.Getenv("BRIEF"); brief {
		rounds /= 10
	}
	interrupt()
	startChild()
	done := make(chan int)
	for i := 0; i < 3; i++ {
		go spin(done)
	}
	for i := 0; i < 3; i++ {
		<-done
	}
}
