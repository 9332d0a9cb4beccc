// Package watch collects the paths that change in a set of directories. When
// Take returns, it has given every change that the system reported before it
// was called, or has said that some were lost.
//
// The barrier behind that is a write to a private file on the same inotify
// queue: events keep their order, so when its event arrives all earlier ones have.
package watch

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	barrierTimeout = 2 * time.Second
	// Past this many paths, checking every file costs less than remembering them.
	maxChanges = 30_000
)

// Supported says whether this system keeps all events in one order, as the barrier needs.
const Supported = runtime.GOOS == "linux"

// ErrOverBudget means that watching more would starve the user's other programs.
var ErrOverBudget = errors.New("too many directories to watch")

// Changes maps an absolute path to whether it appeared or went, rather than just changed.
type Changes map[string]bool

// Watcher watches directories, but not those below them. Its methods must not be called concurrently.
type Watcher struct {
	events  *fsnotify.Watcher
	barrier *os.File
	passed  chan struct{}
	timeout *time.Timer
	room    int

	mu      sync.Mutex
	changes Changes
	lost    bool
}

// New starts a watcher, and fails unless its barrier is seen to work.
func New() (*Watcher, error) {
	barrier, err := os.CreateTemp("/dev/shm", "stet-barrier-")
	if err != nil {
		if barrier, err = os.CreateTemp("", "stet-barrier-"); err != nil {
			return nil, err
		}
	}
	// The watch lasts while the file is open, and with no name a crash leaves nothing behind.
	defer os.Remove(barrier.Name())
	events, err := fsnotify.NewBufferedWatcher(256)
	if err != nil {
		barrier.Close()
		return nil, err
	}
	w := &Watcher{events: events, barrier: barrier, passed: make(chan struct{}, 1), timeout: time.NewTimer(barrierTimeout), room: budget()}
	go w.listen()
	if err = events.Add(barrier.Name()); err == nil {
		if _, complete := w.Take(); complete {
			return w, nil
		}
		err = errors.New("the system does not report writes")
	}
	w.Close()
	return nil, err
}

// budget is half of the watches that the system allows this user.
func budget() int {
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil {
		limit = 8192
	}
	return limit / 2
}

// Add watches a directory. Add it before listing it, so that no change falls between the two.
func (w *Watcher) Add(dir string) error {
	if w.room == 0 {
		return ErrOverBudget
	}
	err := w.events.Add(dir)
	if err == nil {
		w.room--
	}
	return err
}

// Remove undoes an Add. The directory may be gone.
func (w *Watcher) Remove(dir string) {
	w.room++
	_ = w.events.Remove(dir)
}

// Take returns the changes since it was last called. Once they are not complete, the watcher is of no more use.
func (w *Watcher) Take() (changes Changes, complete bool) {
	arrived := false
	if _, err := w.barrier.WriteAt([]byte{0}, 0); err == nil {
		w.timeout.Reset(barrierTimeout)
		select {
		case <-w.passed:
			arrived = true
		case <-w.timeout.C:
		}
		w.timeout.Stop()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	changes, w.changes = w.changes, nil
	w.lost = w.lost || !arrived
	return changes, !w.lost
}

// Close ends all watches.
func (w *Watcher) Close() {
	_ = w.events.Close()
	w.barrier.Close()
}

func (w *Watcher) listen() {
	for {
		select {
		case event, ok := <-w.events.Events:
			if !ok {
				return
			}
			if event.Name != w.barrier.Name() {
				w.record(event)
			} else if event.Has(fsnotify.Write) {
				w.release()
			}
		case err, ok := <-w.events.Errors:
			if !ok {
				return
			}
			// EINVAL is the library removing a watch that the system has already dropped.
			if !errors.Is(err, syscall.EINVAL) {
				w.mu.Lock()
				w.lost, w.changes = true, nil
				w.mu.Unlock()
				w.release() // The barrier's own event may be among the lost.
			}
		}
	}
}

func (w *Watcher) record(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.lost || len(w.changes) == maxChanges:
		w.lost, w.changes = true, nil
		return
	case w.changes == nil:
		w.changes = Changes{}
	}
	w.changes[event.Name] = w.changes[event.Name] || event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename)
}

func (w *Watcher) release() {
	select {
	case w.passed <- struct{}{}:
	default:
	}
}
