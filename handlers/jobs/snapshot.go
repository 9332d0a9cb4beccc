package jobs

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"stet/guard"
	"stet/handlers/search/walk"
)

const maxHashedBytes = 64 << 10

// Snapshot is the state of the workspace's files that git does not ignore.
type Snapshot struct {
	registry *Registry
	listing  *listing
	// states go with the listing's files.
	states []fileState
}

type fileState struct {
	stamp guard.TreeStamp
	// hash is set for a file so fresh that another write could leave its stamp the same.
	hash uint64
}

// TakeSnapshot returns nil if the workspace is too large for that to be cheap.
func (r *Registry) TakeSnapshot(scope *guard.Scope) *Snapshot {
	listed := r.list(scope)
	if !listed.complete {
		return nil
	}
	states, now := make([]fileState, len(listed.files)), time.Now()
	var opener walk.Opener
	defer opener.Close()
	for i, file := range listed.files {
		if states[i].stamp, _ = opener.Stamp(file); !states[i].stamp.Settled(now) {
			states[i].hash = hashStart(&opener, file)
		}
	}
	return &Snapshot{r, listed, states}
}

// ChangedSince names the files made, changed or removed since s, in order. It is nil if that is not known.
func (s *Snapshot) ChangedSince() []string {
	if s == nil {
		return nil
	}
	scope := s.listing.scope
	after := s.registry.list(scope)
	if !after.complete {
		return nil
	}
	changed := []string{}
	add := func(file walk.File) { changed = append(changed, scope.Name(filepath.FromSlash(file.Path()))) }
	var opener walk.Opener
	defer opener.Close()
	for i, file := range s.listing.files {
		before := s.states[i]
		if stamp, _ := opener.Stamp(file); stamp != before.stamp || before.hash != 0 && before.hash != hashStart(&opener, file) {
			add(file)
		}
	}
	if after != s.listing {
		known := make(map[string]bool, len(s.states))
		for _, file := range s.listing.files {
			known[file.Path()] = true
		}
		for _, file := range after.files {
			if !known[file.Path()] {
				add(file)
			}
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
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
