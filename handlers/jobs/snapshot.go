package jobs

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"stet/guard"
	"stet/handlers/search/ignore"
	"stet/handlers/search/walk"
)

const (
	// maxSnapshotEntries keeps a snapshot to a few milliseconds.
	maxSnapshotEntries = 3000
	maxHashedBytes     = 64 << 10
)

// Snapshot is the state of the workspace's files that git does not ignore.
type Snapshot struct {
	scope *guard.Scope
	files map[string]fileState
}

type fileState struct {
	file  walk.File
	stamp guard.TreeStamp
	// hash is set for a file so fresh that another write could leave its stamp the same.
	hash uint64
}

// TakeSnapshot returns nil if the workspace is too large for that to be cheap.
func TakeSnapshot(scope *guard.Scope) *Snapshot {
	files, complete := listFiles(scope)
	if !complete {
		return nil
	}
	snapshot, now := &Snapshot{scope: scope, files: make(map[string]fileState, len(files))}, time.Now()
	var opener walk.Opener
	defer opener.Close()
	for _, file := range files {
		state := fileState{file: file}
		if state.stamp, _ = opener.Stamp(file); !state.stamp.Settled(now) {
			state.hash = hashStart(&opener, file)
		}
		snapshot.files[file.Path()] = state
	}
	return snapshot
}

// ChangedSince names the files made, changed or removed since s, in order. It is nil if that is not known.
func (s *Snapshot) ChangedSince() []string {
	if s == nil {
		return nil
	}
	files, complete := listFiles(s.scope)
	if !complete {
		return nil
	}
	changed := []string{}
	for _, file := range files {
		if _, known := s.files[file.Path()]; !known {
			changed = append(changed, file.Path())
		}
	}
	var opener walk.Opener
	defer opener.Close()
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		state := s.files[path]
		if stamp, _ := opener.Stamp(state.file); stamp != state.stamp || state.hash != 0 && state.hash != hashStart(&opener, state.file) {
			changed = append(changed, path)
		}
	}
	for i, path := range changed {
		changed[i] = s.scope.Name(filepath.FromSlash(path))
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

func listFiles(scope *guard.Scope) (files []walk.File, complete bool) {
	entries, tooMany := 0, make(chan struct{})
	filter := &walk.Filter{Done: tooMany, Keep: func(*walk.Dir, guard.TreeEntry) bool {
		if entries++; entries == maxSnapshotEntries {
			close(tooMany)
		}
		return true
	}}
	for _, folder := range scope.Folders() {
		root, err := scope.Resolve(folder)
		if err != nil {
			return nil, false
		}
		for file := range walk.Files(walk.NewDir(root.TreeDir()), ignore.Around(root.Abs(), root.Folder()), filter) {
			if file.Err == nil {
				files = append(files, file)
			}
		}
	}
	return files, entries < maxSnapshotEntries
}

func hashStart(opener *walk.Opener, file walk.File) uint64 {
	opened, err := opener.Open(file)
	if err != nil {
		return 0
	}
	defer opened.Close()
	var start [maxHashedBytes]byte
	count, _ := opened.ReadAt(start[:], 0)
	return xxh3.Hash(start[:max(count, 0)])
}
