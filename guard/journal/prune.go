package journal

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

const day = 24 * time.Hour

// retention says how much history is kept.
type retention struct {
	age     time.Duration
	changes int
	bytes   int64
}

var defaultRetention = retention{age: 30 * day, changes: 20_000, bytes: 512 << 20}

const (
	pruneInterval = time.Hour
	// prunedMarker is an empty file whose time is that of the last pruning.
	prunedMarker = "pruned"
)

// pruneIfDue starts pruning in the background, hourly or when much has been written.
func (j *Journal) pruneIfDue(addedBytes int64) {
	const blockBytes = 4096
	marker, err := os.Stat(j.path(prunedMarker))
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.WriteFile(j.path(prunedMarker), nil, 0o600)
	}
	due := err == nil && time.Since(marker.ModTime()).Abs() > pruneInterval
	if (j.unprunedBytes.Add(max(addedBytes, blockBytes)) > j.keep.bytes/16 || due) && j.pruning.TryLock() {
		j.unprunedBytes.Store(0)
		go func() {
			defer j.pruning.Unlock()
			j.prune(time.Now())
		}()
	}
}

// Close waits for background work. Without it, a short-lived process may never get to prune.
func (j *Journal) Close() {
	j.pruning.Lock()
	defer j.pruning.Unlock()
}

// prune is best effort: what it misses, the next one gets.
func (j *Journal) prune(now time.Time) {
	oldest := now.Add(-j.keep.age)
	ids, _ := j.list(historyDir)
	kept, total := 0, int64(0)
	for firstID := idPrefix(oldest.UnixMicro()); kept < min(len(ids), j.keep.changes) && ids[kept] >= firstID; kept++ {
		if info, err := os.Lstat(j.path(historyDir, ids[kept])); err == nil {
			total += info.Size()
		}
		if total > j.keep.bytes && kept > 0 {
			break
		}
	}
	// Oldest first, so that an undo never goes before the change it reverses.
	for i := len(ids) - 1; i >= kept; i-- {
		_ = os.Remove(j.path(historyDir, ids[i]))
	}
	j.removeOlder(rescuedDir, oldest, func(string) bool { return true })
	j.removeOlder(originsDir, oldest, j.isOriginUnused)
	_ = os.Chtimes(j.path(prunedMarker), now, now)
}

func (j *Journal) removeOlder(dir string, oldest time.Time, unused func(name string) bool) {
	names, _ := j.list(dir)
	for _, name := range names {
		if info, err := os.Lstat(j.path(dir, name)); err == nil && info.ModTime().Before(oldest) && unused(name) {
			_ = os.Remove(j.path(dir, name))
		}
	}
}
