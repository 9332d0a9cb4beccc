// Package jobs keeps track of running commands and their output. However much a
// command prints, and however slowly that is read, it takes a fixed amount of memory.
package jobs

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stet/guard/fault"
	"stet/guard/shell"
)

const (
	maxBackground = 32
	// maxFinished is how many ended background jobs can still be asked about.
	maxFinished = 64
)

// Job describes a command, in the foreground or the background.
type Job struct {
	ID         string `json:"job_id"`
	Command    string `json:"command"`
	WorkingDir string `json:"working_dir"`
	Caller     string `json:"caller"`
	Background bool   `json:"background"`
	Running    bool   `json:"running"`
	ExitCode   *int   `json:"exit_code"`
}

// Observer hears that a job started, then its output, then that it ended.
// Calls about different jobs may overlap.
type Observer interface {
	JobChanged(Job)
	JobOutput(id, stream, text string)
}

// Spec says what to run, and for whom.
type Spec struct {
	Command *shell.Command
	Caller  string
	// Holder is the key that Find takes.
	Holder     string
	Background bool
	// Timeout is unlimited if zero.
	Timeout time.Duration
	// Progress, if set, gets the live output too.
	Progress func(text string)
}

// Registry holds one sidecar's jobs.
type Registry struct {
	observer Observer
	running  sync.WaitGroup
	listed   atomic.Pointer[listing]

	mu sync.Mutex
	// Both lists are oldest first.
	runs, finished []*Run
	closed         bool
}

// NewRegistry makes an empty registry. The observer may be nil.
func NewRegistry(observer Observer) *Registry { return &Registry{observer: observer} }

// Start returns once the command is running. Unless it is in the background, it stops when ctx ends.
func (r *Registry) Start(ctx context.Context, spec Spec) (*Run, error) {
	if spec.Background {
		ctx = context.Background()
	}
	run, err := r.admit(ctx, spec)
	if err != nil {
		return nil, err
	}
	started := make(chan error, 1)
	go func() {
		defer r.running.Done()
		run.execute(r.observer, started)
		r.retire(run)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return run, nil
}

func (r *Registry) admit(ctx context.Context, spec Spec) (*Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, fault.New(fault.Busy, "the sidecar is shutting down").WithHint("Run the command again once it has restarted.")
	}
	if spec.Background {
		if err := r.checkRoom(); err != nil {
			return nil, err
		}
	}
	// Random, so that an id from another sidecar, or from before a restart, names no job here.
	run := newRun(ctx, "job-"+strings.ToLower(rand.Text()[:10]), spec)
	r.runs = append(r.runs, run)
	r.running.Add(1)
	return run, nil
}

// CheckRoom fails if another background job could not start now.
func (r *Registry) CheckRoom() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checkRoom()
}

func (r *Registry) checkRoom() error {
	count := 0
	for _, run := range r.runs {
		if run.spec.Background && run.ended() == nil {
			count++
		}
	}
	if count < maxBackground {
		return nil
	}
	return fault.New(fault.Busy, "%d background jobs are running, which is the limit", maxBackground).
		WithHint("Stop one with the job tool, or wait for one to end.")
}

// retire keeps a background job for its caller to look at, in place of the one that ended longest ago.
func (r *Registry) retire(ended *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs = slices.DeleteFunc(r.runs, func(run *Run) bool { return run == ended })
	if !ended.spec.Background {
		return
	}
	if r.finished = append(r.finished, ended); len(r.finished) > maxFinished {
		r.finished = slices.Delete(r.finished, 0, 1)
	}
}

// Find returns holder's job. The holder "" can find everyone's.
func (r *Registry) Find(id, holder string) (*Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range slices.Concat(r.runs, r.finished) {
		if run.id == id && (holder == "" || holder == run.spec.Holder) {
			return run, nil
		}
	}
	return nil, fault.New(fault.NotFound, "there is no job %.100q", id).
		WithHint("Use the job_id that run_command gave. Jobs end with the sidecar, and only the last %d that ended are kept.", maxFinished)
}

// List describes the commands that are running, oldest first.
func (r *Registry) List() []Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	jobs := []Job{}
	for _, run := range r.runs {
		if job := run.Job(); job.Running {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Stop ends a job's whole process tree, and waits for that.
func (r *Registry) Stop(id string) error {
	run, err := r.Find(id, "")
	if err == nil {
		run.Stop()
	}
	return err
}

// Close ends every job, waits for that, and refuses new ones.
func (r *Registry) Close() {
	r.mu.Lock()
	r.closed = true
	for _, run := range r.runs {
		run.cancel(errStopped)
	}
	r.mu.Unlock()
	r.running.Wait()
}
