package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatWindow is how long a repeated signal counts as the first one. Both timeout(1) and a closing terminal send two
// at once.
const repeatWindow = 200 * time.Millisecond

// untilInterrupted returns a context that Ctrl-C ends. A second Ctrl-C does not wait for the rollback.
func untilInterrupted() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // to listen for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatWindow, stop) })
	return ctx
}

// await calls read, but returns as soon as ctx ends. A read from a terminal or a pipe cannot be interrupted, so it is
// left running.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
