package jobs

import (
	"reflect"
	"time"

	"stet/guard"
	"stet/handlers/search/ignore"
	"stet/handlers/search/walk"
)

const (
	// maxListedEntries keeps a snapshot to a few milliseconds.
	maxListedEntries = 3000
	// listingLife bounds how long a workspace that has shrunk, or ignore rules from outside it, go unnoticed.
	listingLife = time.Minute
)

// listing names the workspace's files. It is immutable, and serves for as long
// as no directory or ignore file in it changes.
type listing struct {
	scope    *guard.Scope
	begun    time.Time
	complete bool
	files    []walk.File
	// witnesses are the directories, which have no Entry, and the ignore files.
	witnesses map[walk.File]guard.TreeStamp
}

func (r *Registry) list(scope *guard.Scope) *listing {
	listed := r.listed.Load()
	// Each connection has a scope of its own, most often an equal one.
	if listed == nil || !reflect.DeepEqual(listed.scope, scope) || !listed.holds() {
		listed = newListing(scope)
		r.listed.Store(listed)
	}
	return listed
}

func newListing(scope *guard.Scope) *listing {
	l := &listing{scope: scope, begun: time.Now(), witnesses: map[walk.File]guard.TreeStamp{}}
	entries, tooMany := 0, make(chan struct{})
	filter := &walk.Filter{Done: tooMany, Keep: func(dir *walk.Dir, entry guard.TreeEntry) bool {
		if entries++; entries == maxListedEntries {
			close(tooMany)
		}
		if entry.IsDir() {
			l.witnesses[walk.File{Dir: dir.Child(entry)}] = guard.TreeStamp{}
		} else if entry.Name() == ignore.FileName {
			l.witnesses[walk.File{Dir: dir, Entry: entry}] = guard.TreeStamp{}
		}
		return entries < maxListedEntries
	}}
	for _, folder := range scope.Folders() {
		path, err := scope.Resolve(folder)
		if err != nil {
			return l
		}
		root := walk.NewDir(path.TreeDir())
		l.witnesses[walk.File{Dir: root}] = guard.TreeStamp{}
		for file := range walk.Files(root, ignore.Around(path.Abs(), path.Folder()), filter) {
			if file.Err == nil {
				l.files = append(l.files, file)
			}
		}
	}
	if l.complete = entries < maxListedEntries; !l.complete {
		l.files, l.witnesses = nil, nil
	}
	for witness := range l.witnesses {
		l.witnesses[witness] = stampOf(witness)
	}
	return l
}

func (l *listing) holds() bool {
	for witness, stamp := range l.witnesses {
		if !stamp.Settled(l.begun) || stampOf(witness) != stamp {
			return false
		}
	}
	return time.Since(l.begun) < listingLife
}

// stampOf is zero, and so never settled, if the witness cannot be read.
func stampOf(witness walk.File) (stamp guard.TreeStamp) {
	handle, err := witness.Dir.Open()
	if err != nil {
		return stamp
	}
	defer handle.Close()
	if witness.Entry.Name() == "" {
		stamp, _ = handle.Stamp()
	} else {
		stamp, _ = handle.StampOf(witness.Entry)
	}
	return stamp
}
