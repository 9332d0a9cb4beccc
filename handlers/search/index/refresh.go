package index

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stet/guard"
	"stet/handlers/search/ignore"
	"stet/handlers/search/walk"
	"stet/handlers/search/watch"
)

// refresh makes the tree below prefix true as of asked, and its contents too if
// they are wanted. It returns the directory there, or nil if the caller must scan:
// a search that names an ignored or a hollow directory covers files that the tree lacks.
func (ix *Index) refresh(prefix string, asked time.Time, contents bool) *dir {
	if ix.Phase() == Abandoned {
		return nil
	}
	ix.checkSurroundings()
	if ix.watcher != nil {
		if changes, complete := ix.watcher.Take(); complete {
			ix.apply(changes)
		} else {
			ix.startOver(true)
		}
	}
	ix.listAll(ix.suspects)
	// A watch that failed just now leaves no watcher.
	if ix.watcher == nil && ix.sweptAt.Before(asked) {
		ix.sweep(prefix, contents)
	} else if contents {
		ix.sweepIfDue()
	}
	if ix.Phase() == Abandoned {
		ix.release()
		return nil
	}
	ix.hireBuilders()
	if d := ix.dirs[prefix]; d != nil && (d == ix.root || !d.listing.Load().IsHollow()) {
		return d
	}
	return nil
}

// startOver checks the whole tree, under a new watcher if one is wanted. Signatures of unchanged files are kept.
func (ix *Index) startOver(watching bool) {
	if ix.stopWatching(); ix.Phase() == Abandoned {
		return
	}
	if watching && watch.Supported {
		ix.watcher, _ = watch.New()
	}
	ix.sweptAt = time.Now()
	ix.list(ix.root, ignore.Around(ix.folder, ix.folder), true)
}

// checkSurroundings covers what no watch does: the folder itself being replaced,
// ignore files outside the tree, and directories that could not be opened.
func (ix *Index) checkSurroundings() {
	known := ix.root.listing.Load()
	if around := ignore.Around(ix.folder, ix.folder); !around.Equal(known.around) {
		ix.list(ix.root, around, true)
	}
	if ix.watcher != nil && idOf(ix.root) != ix.root.watchedID {
		ix.suspect(ix.root)
	}
	for d := range ix.repositories {
		if ix.Phase() != Abandoned && d.listing.Load().Rules.Outdated(d.Abs()) {
			ix.suspects[d] = struct{}{}
		}
	}
	maps.Copy(ix.suspects, ix.unlistable)
}

func idOf(d *dir) guard.FileID {
	handle, err := d.Open()
	if err != nil {
		return guard.FileID{}
	}
	defer handle.Close()
	stamp, _ := handle.Stamp()
	return stamp.ID
}

// apply brings in what the watcher saw. An event is only ever a reason to look at the disk.
func (ix *Index) apply(changes watch.Changes) {
	if len(changes) == 0 {
		return
	}
	altered := map[*dir]struct{}{}
	for path, moved := range changes {
		if path == ix.folder {
			ix.suspect(ix.root)
		}
		d, name, known := ix.lookUp(path)
		if d != nil && (moved || name == ignore.FileName) {
			altered[d] = struct{}{}
		}
		if known.file != nil {
			ix.forget(known.file)
		} else if known.dir != nil {
			ix.suspect(known.dir)
		}
	}
	ix.listAll(altered)
	ix.listAll(ix.suspects)
	ix.forgetHardLinks(changes)
}

func (ix *Index) lookUp(path string) (d *dir, name string, known child) {
	prefix, name := filepath.Split(filepath.Clean(path))
	if d = ix.dirs[prefix]; d != nil && ix.Phase() != Abandoned {
		known = d.listing.Load().find(name)
	}
	return d, name, known
}

// suspect marks a directory that may be another one now. Its watches, and those
// below, have followed the old one or died with it.
func (ix *Index) suspect(d *dir) {
	d.each(ix.unwatch)
	ix.suspects[d] = struct{}{}
}

// listAll lists directories again, parents first, since a parent may drop or check its children.
func (ix *Index) listAll(dirs map[*dir]struct{}) {
	if len(dirs) == 0 {
		return
	}
	for _, d := range slices.SortedFunc(maps.Keys(dirs), func(a, b *dir) int { return strings.Compare(a.Prefix, b.Prefix) }) {
		if _, wanted := dirs[d]; wanted && ix.dirs[d.Prefix] == d && ix.Phase() != Abandoned {
			ix.list(d, d.listing.Load().around, false)
		}
	}
}

// forgetHardLinks covers the other names of changed files, because a write is reported under only one.
func (ix *Index) forgetHardLinks(changes watch.Changes) {
	var opener walk.Opener
	defer opener.Close()
	linked := map[guard.FileID]bool{}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if _, _, known := ix.lookUp(path); known.file != nil {
			if stamp, err := opener.Stamp(known.file.onDisk()); err == nil && stamp.Linked {
				linked[stamp.ID] = true
			}
		}
	}
	if len(linked) == 0 || ix.Phase() == Abandoned {
		return
	}
	for _, d := range ix.dirs {
		for _, c := range d.listing.Load().children {
			if c.file == nil {
				continue
			}
			if known := c.file.content.Load(); known == nil || linked[known.stamp.ID] {
				ix.forget(c.file)
			}
		}
	}
}

// watch puts a watch on d, or gives up watching altogether if it cannot.
func (ix *Index) watch(d *dir, handle guard.TreeHandle, id guard.FileID) {
	if ix.watcher == nil || d.watchedID == id {
		return
	}
	ix.unwatch(d)
	// The system has one watch for a directory, which would go on reporting under its old path.
	if former := ix.watched[id]; former != nil {
		ix.unwatch(former)
		ix.suspects[former] = struct{}{}
	}
	if !handle.ReportsChanges() {
		ix.stopWatching()
	} else if err := ix.watcher.Add(d.Abs()); err == nil {
		d.watchedID, ix.watched[id] = id, d
	} else if !walk.Gone(err) {
		ix.stopWatching()
	}
}

func (ix *Index) unwatch(d *dir) {
	if ix.watched[d.watchedID] == d {
		ix.watcher.Remove(d.Abs())
		delete(ix.watched, d.watchedID)
	}
	d.watchedID = guard.FileID{}
}

func (ix *Index) stopWatching() {
	if ix.watcher == nil {
		return
	}
	ix.watcher.Close()
	for _, d := range ix.watched {
		d.watchedID = guard.FileID{}
	}
	ix.watcher, ix.watched = nil, map[guard.FileID]*dir{}
}
