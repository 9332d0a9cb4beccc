package mcp

import "sync/atomic"

const maxIdleWorkers = 8

// workers runs functions concurrently, as the go statement does, but keeps a few
// goroutines. Growing a new one's stack is a large part of a small call.
type workers struct {
	tasks chan func()
	idle  atomic.Int32
}

func newWorkers() *workers { return &workers{tasks: make(chan func())} }

func (w *workers) run(task func()) {
	select {
	case w.tasks <- task:
	default:
		go w.work(task)
	}
}

func (w *workers) work(task func()) {
	for task(); w.idle.Add(1) <= maxIdleWorkers; task() {
		task = <-w.tasks
		w.idle.Add(-1)
	}
	w.idle.Add(-1)
}
