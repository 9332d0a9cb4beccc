package journal

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"stet/guard"
	"stet/guard/fault"
)

const stripeCount = 256

// stripeSet is a set of locks. Every path belongs to one of them.
type stripeSet [stripeCount / 8]byte

func (s *stripeSet) add(abs string) {
	stripe := crc32.ChecksumIEEE([]byte(guard.Fold(abs))) % stripeCount
	s[stripe/8] |= 1 << (stripe % 8)
}

func (s stripeSet) has(stripe int) bool { return s[stripe/8]&(1<<(stripe%8)) != 0 }

// members are in ascending order, which is what keeps locking free of deadlock.
func (s stripeSet) members() []int {
	var stripes []int
	for stripe := range stripeCount {
		if s.has(stripe) {
			stripes = append(stripes, stripe)
		}
	}
	return stripes
}

func (s stripeSet) overlaps(other stripeSet) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s stripeSet) String() string { return hex.EncodeToString(s[:]) }

// Lock waits until no other goroutine or process holds any of paths, and then
// finishes the recovery of any interrupted transaction on them. Commit needs the
// Path of each step on disk, and the To of each Move, to be locked.
func (j *Journal) Lock(ctx context.Context, paths []guard.Path) (unlock func(), err error) {
	var wanted stripeSet
	for _, path := range paths {
		wanted.add(path.Abs())
	}
	var held releases
	for _, stripe := range wanted.members() {
		release, err := j.locks.acquire(ctx, stripe)
		if err != nil {
			held.run()
			return nil, j.locks.fault(ctx, err)
		}
		held = append(held, release)
	}
	if err := j.recoverUnder(ctx, wanted, paths); err != nil {
		held.run()
		return nil, err
	}
	return sync.OnceFunc(held.run), nil
}

type releases []func()

func (r releases) run() {
	for _, release := range r {
		release()
	}
}

// locks are file locks, so the system frees them when their process dies.
type locks struct {
	dir string

	once  sync.Once
	turns [stripeCount]chan struct{} // queues this process's goroutines, first come first served
}

func (l *locks) turn(stripe int) chan struct{} {
	l.once.Do(func() {
		for i := range l.turns {
			l.turns[i] = make(chan struct{}, 1)
		}
	})
	return l.turns[stripe]
}

func (l *locks) holdsAll(set stripeSet) bool {
	for _, stripe := range set.members() {
		if len(l.turn(stripe)) == 0 {
			return false
		}
	}
	return true
}

func (l *locks) file(stripe int) string { return filepath.Join(l.dir, fmt.Sprintf("%02x", stripe)) }

func (l *locks) acquire(ctx context.Context, stripe int) (release func(), err error) {
	turn := l.turn(stripe)
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A waiting process holds the gate, so a busy one cannot keep taking the lock back.
	leaveGate, err := lockFile(ctx, l.file(stripe)+".gate")
	if err != nil {
		<-turn
		return nil, err
	}
	defer leaveGate()
	unlock, err := lockFile(ctx, l.file(stripe))
	if err != nil {
		<-turn
		return nil, err
	}
	return func() { unlock(); <-turn }, nil
}

func (l *locks) fault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.New(fault.Busy, "gave up waiting for another change to the same files: %v", ctx.Err())
	}
	return stateFault(l.dir, err)
}

// tryLockFile returns nil if someone else holds the lock.
func tryLockFile(path string) (unlock func(), err error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err = makePrivateDir(filepath.Dir(path)); err == nil {
			locked, err = lock.TryLock()
		}
	}
	if !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	if unlock, err := tryLockFile(path); unlock != nil || err != nil {
		return unlock, err
	}
	lock := flock.New(path)
	release := func() { _ = lock.Unlock() }
	locked := make(chan error)
	// The system's wait cannot be interrupted, so an abandoned one lets go as soon as it wins.
	go func() {
		select {
		case locked <- lock.Lock():
		case <-ctx.Done():
			release()
		}
	}()
	select {
	case err := <-locked:
		return release, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
