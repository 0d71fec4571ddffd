package world

import "context"

// A task is a goroutine that works for an open world.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// startTasks starts the goroutines that the world's options call for.
func (w *World) startTasks() {
	if w.writesBehind() {
		w.startTask(w.runFlusher)
	}
	if w.keepsHistory() {
		w.startTask(w.runHistory)
	}
}

func (w *World) startTask(run func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	t := &task{cancel: cancel, done: make(chan struct{})}
	w.tasks = append(w.tasks, t)
	go func() {
		defer close(t.done)
		run(ctx)
	}()
}

// stopTasks ends the world's goroutines, and waits for them.
func (w *World) stopTasks() {
	for _, t := range w.tasks {
		t.cancel()
		<-t.done
	}
	w.tasks = nil
}
