// Slices, strings and interfaces. It writes the message of each error to standard error.
package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

type Name string
type Names []Name

type Job struct {
	ID    int
	Steps []int32
	Err   error
	Any   interface{}
}

type Own struct{ code int }

func (Own) Error() string { return "own" }

var kept []interface{}

//go:noinline
func slices(numbers []int, data []byte, names Names) { kept = append(kept, numbers, data, names) }

//go:noinline
func array(pair *[2]int) { kept = append(kept, pair) }

//go:noinline
func jobs(job *Job, all []Job) { kept = append(kept, job, all) }

//go:noinline
func failed(err error) {
	if err != nil {
		println(err.Error())
	}
}

func main() {
	slices([]int{1, -2, 3}[:2], []byte("a\x00b"), Names{"x", "yz"})
	array(&[2]int{5, 6})
	jobs(&Job{1, []int32{4, 5}, errors.New("late"), 3}, []Job{{ID: 2}, {3, nil, Own{}, &Own{}}})

	_, missing := os.Open("/no/such/file")
	for _, err := range []error{
		errors.New("plain"), fmt.Errorf("code %d", 7), fmt.Errorf("wrapped: %w", missing),
		syscall.EPIPE, missing, os.NewSyscallError("bind", syscall.EACCES),
		os.Link("/no/a", "/no/b"), &os.PathError{Op: "read", Path: "f", Err: os.ErrClosed},
		os.ErrDeadlineExceeded,
		nil, Own{1}, syscall.Errno(9999), &os.PathError{Op: "read", Path: "f", Err: Own{}},
	} {
		failed(err)
	}
}
