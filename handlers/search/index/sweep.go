package index

import (
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stet/guard"
)

// Under a watcher, sweeps catch the writes that the system does not report. Only
// a search starts one, so an idle process does nothing.
const (
	sweepSoonAfter = 15 * time.Second
	sweepNowAfter  = 28 * time.Second
)

// stale is what a check of stamps found changed.
type stale struct {
	dirs  []*dir
	files []staleFile
}

type staleFile struct {
	*file
	checked *content
}

func (ix *Index) sweepIfDue() {
	switch age := time.Since(ix.sweptAt); {
	case age > sweepNowAfter:
		ix.sweep(ix.root.Prefix, true)
	case age > sweepSoonAfter && !ix.sweeping && ix.Phase() != Abandoned:
		ix.sweeping = true
		root := ix.root
		ix.background.Go(func() {
			began := time.Now()
			found := findStale(subtree(root), true, backgroundWorkers())
			ix.mu.Lock()
			defer ix.mu.Unlock()
			if ix.sweeping = false; ix.Phase() != Abandoned {
				ix.dropStale(found)
				ix.sweptAt = began
			}
		})
	}
}

// sweep checks the directories down to prefix and all below it, and the files there if contents is set.
func (ix *Index) sweep(prefix string, contents bool) {
	if ix.Phase() == Abandoned {
		return
	}
	began := time.Now()
	var above []*dir
	for parent := prefix; len(parent) > len(ix.root.Prefix); {
		parent, _ = path.Split(strings.TrimSuffix(parent, "/"))
		if d := ix.dirs[parent]; d != nil {
			above = append(above, d)
		}
	}
	ix.dropStale(findStale(above, false, 1))
	if top := ix.dirs[prefix]; top != nil && ix.Phase() != Abandoned {
		ix.dropStale(findStale(subtree(top), contents, runtime.GOMAXPROCS(0)))
	}
	if contents && prefix == ix.root.Prefix {
		ix.sweptAt = began
	}
}

func subtree(top *dir) (dirs []*dir) {
	top.each(func(d *dir) { dirs = append(dirs, d) })
	return dirs
}

// findStale changes nothing, so it needs no lock.
func findStale(dirs []*dir, contents bool, workers int) (all stale) {
	var next atomic.Int64
	var mu sync.Mutex
	check := func() {
		var found stale
		for at := next.Add(1) - 1; at < int64(len(dirs)); at = next.Add(1) - 1 {
			found.check(dirs[at], dirs[at].listing.Load(), contents)
		}
		mu.Lock()
		defer mu.Unlock()
		all.dirs, all.files = append(all.dirs, found.dirs...), append(all.files, found.files...)
	}
	var helpers sync.WaitGroup
	for range min(workers, len(dirs)) - 1 {
		helpers.Go(check)
	}
	check()
	helpers.Wait()
	return all
}

func (s *stale) check(d *dir, known *listing, contents bool) {
	handle, err := d.Open()
	if err != nil {
		s.dirs = append(s.dirs, d)
		return
	}
	defer handle.Close()
	if !known.stamp.holds(handle.Stamp()) ||
		known.IgnoreFile.Name() != "" && !known.ignoreStamp.holds(handle.StampOf(known.IgnoreFile)) {
		s.dirs = append(s.dirs, d)
	}
	if contents {
		s.checkFiles(handle, known)
	}
}

func (s *stale) checkFiles(handle guard.TreeHandle, known *listing) {
	for _, c := range known.children {
		if c.file == nil {
			continue
		}
		if checked := c.file.content.Load(); checked != nil && !checked.stamp.holds(handle.StampOf(c.file.entry)) {
			s.files = append(s.files, staleFile{c.file, checked})
		}
	}
}

func (ix *Index) dropStale(found stale) {
	for _, f := range found.files {
		if f.content.Load() == f.checked {
			ix.forget(f.file)
		}
	}
	altered := map[*dir]struct{}{}
	for _, d := range found.dirs {
		altered[d] = struct{}{}
	}
	ix.listAll(altered)
}
