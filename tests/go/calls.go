// Calls functions of each kind a known number of times. Before each getppid() it prints the
// callers that Go's runtime sees, as "function file:line", and then an empty line.
package main

import (
	"runtime"
	"syscall"
)

type T struct{ n int }

type Valuer interface{ Value() int }

//go:noinline
func (t *T) Method(n int) int {
	t.n += n // in Method
	return t.n
}

func (t T) Value() int {
	return sink + t.n
}

var sink int

//go:noinline
func Generic[E any](items []E) int {
	sink++
	return len(items)
}

func Small[E any](items []E) int {
	sink++
	return cap(items)
}

type Box[E any] struct{ item E }

//go:noinline
func (b *Box[E]) Get() E {
	sink++
	return b.item
}

// A name that gcc gives to a part of a function.
//
//go:noinline
func cleanup() {
	sink++
}

func inlined(n int) int {
	sink += n // in inlined
	return sink
}

// Its frame is large, so the stack has to grow several times.
//
//go:noinline
func grow(depth int) int {
	var room [1024]int
	room[depth] = depth
	if depth > 0 {
		return grow(depth-1) + room[sink&1023]
	}
	return 0
}

//go:noinline
func printCallers() uintptr {
	var counters [32]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		print(frame.Function, " ", frame.File, ":", frame.Line, "\n")
	}
	println()
	return 0
}

//go:noinline
func report() {
	syscall.RawSyscall(syscall.SYS_GETPPID, printCallers(), 0, 0)
}

func inner() {
	report()
	sink++
}

func outer() {
	inner()
	sink++
}

//go:noinline
func (t *T) nested() {
	outer()
}

//go:noinline
func fault(t *T) {
	defer func() {
		recover()
		report()
	}()
	sink++
	sink = t.n
}

var (
	valuer  Valuer                   = &T{1}
	getter  interface{ Get() int }   = &Box[int]{1}
	generic func(items []string) int = Generic[string]
)

func main() {
	t := &T{}
	for i := 0; i < 3; i++ {
		t.Method(i)
		inlined(i)
		inlined(2)
		valuer.Value()
		Generic([]int{i})
		generic(nil)
		Small([]int{i})
		getter.Get()
		cleanup()
	}
	t.nested()
	fault(nil)
	done := make(chan int)
	go func() {
		outer()
		done <- grow(99)
	}()
	<-done
}
