package search

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Waking other threads costs more than a short search saves by them.
	aloneFor = 200 * time.Microsecond
	// Batches, and the lead that the walk takes, grow: a search that ends soon wastes little.
	minBatchFiles, maxBatchFiles = 4, 64
	// maxBatchesAhead is how far the workers may run ahead of one slow file.
	maxBatchesAhead = 256
	maxWorkers      = 16
)

// batch is consecutive files that one worker searches.
type batch struct {
	targets  []target
	findings []finding
	err      error
	done     chan struct{}
}

// crew searches batches in parallel and hands their findings on in order.
type crew struct {
	search  *textSearch
	size    int
	queue   chan *batch
	waiting []*batch
	found   atomic.Int64
	workers sync.WaitGroup
}

// run searches the targets and gives what it finds to add, in order, until add has enough.
func (s *textSearch) run(ctx context.Context, targets iter.Seq[target], add func(finding) bool) error {
	working, stop := context.WithCancel(ctx)
	c := &crew{search: s}
	own := s.newSearcher(working)
	defer func() {
		stop()
		c.dismiss()
		own.close()
	}()

	started, size, submitted := time.Now(), minBatchFiles, 0
	var gathered []target
	for next := range targets {
		if c.queue == nil && time.Since(started) < aloneFor {
			if found := own.search(next, s.wanted); !found.isEmpty() && !add(found) {
				return ctx.Err()
			}
			continue
		}
		if c.queue == nil {
			c.hire(working)
		}
		if gathered = append(gathered, next); len(gathered) < size {
			continue
		}
		c.submit(gathered)
		submitted++
		size = min(minBatchFiles+submitted/2, maxBatchFiles)
		gathered = make([]target, 0, size)
		if more, err := c.collect(ctx, min(2*c.size+submitted/4, maxBatchesAhead-1), add); !more {
			return err
		}
	}
	if len(gathered) > 0 {
		c.submit(gathered)
	}
	_, err := c.collect(ctx, 0, add)
	return err
}

func (c *crew) hire(ctx context.Context) {
	c.queue = make(chan *batch, maxBatchesAhead)
	c.size = min(runtime.GOMAXPROCS(0), maxWorkers)
	for range c.size {
		c.workers.Go(func() {
			own := c.search.newSearcher(ctx)
			defer own.close()
			for {
				// Read before taking a batch, the count covers only earlier batches.
				room := c.search.wanted - int(c.found.Load())
				next, ok := <-c.queue
				if !ok {
					return
				}
				c.work(own, next, room)
			}
		})
	}
}

func (c *crew) work(own *searcher, b *batch, room int) {
	defer close(b.done)
	defer func() {
		// The dispatcher cannot catch a panic on this goroutine.
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("the search failed: %v", cause)
		}
	}()
	for _, next := range b.targets {
		if room <= 0 || own.ctx.Err() != nil {
			break
		}
		if found := own.search(next, room); !found.isEmpty() {
			b.findings = append(b.findings, found)
			room -= len(found.matches)
		}
	}
	for _, found := range b.findings {
		c.found.Add(int64(len(found.matches)))
	}
}

func (c *crew) submit(targets []target) {
	b := &batch{targets: targets, done: make(chan struct{})}
	c.waiting = append(c.waiting, b)
	c.queue <- b
}

// collect hands on the batches that are done, and waits until at most keep are left.
func (c *crew) collect(ctx context.Context, keep int, add func(finding) bool) (more bool, err error) {
	for ; len(c.waiting) > 0; c.waiting = c.waiting[1:] {
		oldest := c.waiting[0]
		select {
		case <-oldest.done:
		default:
			if len(c.waiting) <= keep && c.found.Load() < int64(c.search.wanted) {
				return ctx.Err() == nil, ctx.Err()
			}
			<-oldest.done
		}
		if oldest.err != nil {
			return false, oldest.err
		}
		for _, found := range oldest.findings {
			if !add(found) {
				return false, ctx.Err()
			}
		}
	}
	return ctx.Err() == nil, ctx.Err()
}

func (c *crew) dismiss() {
	if c.queue != nil {
		close(c.queue)
		c.workers.Wait()
	}
}
