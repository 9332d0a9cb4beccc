package index

import (
	"iter"
	"slices"
	"strings"
	"time"

	"stet/handlers/search/grams"
	"stet/handlers/search/match"
	"stet/handlers/search/walk"
)

// With more than one candidate in this many files, going through the tree in
// order costs less than sorting them, and usually ends early.
const sparseOneIn = 64

// view gives one search its candidates, from a tree that may change meanwhile.
type view struct {
	filter   *walk.Filter
	selected grams.Set
	sequence uint64
	// nonASCII queries must visit the files that are not valid in their encoding, to say so.
	nonASCII bool
}

// Holding gives what walk.Files would, less the files that cannot match. It
// reports false if the index does not cover root, or not yet.
func (ix *Index) Holding(root *walk.Dir, pattern *match.Pattern, filter *walk.Filter) (iter.Seq[walk.File], bool) {
	if ix.Phase() == Listing {
		return nil, false
	}
	asked, query := time.Now(), grams.NewQuery(pattern.Required())
	ix.mu.Lock()
	defer ix.mu.Unlock()
	top := ix.refresh(root.Prefix, asked, true)
	if top == nil {
		return nil, false
	}
	v := &view{filter: filter, selected: ix.table.Select(query), sequence: ix.sequence, nonASCII: pattern.NonASCII()}
	sets := []fileSet{ix.pending, ix.unsigned, nil}
	if v.nonASCII {
		sets[2] = ix.misencoded
	}
	if count := v.selected.Count + len(sets[0]) + len(sets[1]) + len(sets[2]); count > sparseOneIn+ix.Files()/sparseOneIn {
		return func(yield func(walk.File) bool) { v.visit(top, yield) }, true
	}
	files := slices.Concat(sets...)
	for column := range v.selected.All() {
		if owner := ix.owners[column]; len(files) == 0 || files[len(files)-1] != owner {
			files = append(files, owner)
		}
	}
	return v.sorted(top, files, ix.unlistable), true
}

// candidate judges a file by its content, and says where in it to look.
func (v *view) candidate(f *file) (*walk.Shortcut, bool) {
	known := f.content.Load()
	if known == nil || known.unsigned || known.sequence > v.sequence || known.misencoded && v.nonASCII {
		return nil, true
	}
	var spans []walk.Span
	for i, b := range known.blocks {
		if !v.selected.Has(b.column) {
			continue
		}
		if known.decoded {
			return nil, true
		}
		start, end := int64(b.offset), known.stamp.Size
		if i+1 < len(known.blocks) {
			end = int64(known.blocks[i+1].offset)
		}
		if last := len(spans) - 1; last >= 0 && spans[last].Offset+spans[last].Bytes == start {
			spans[last].Bytes += end - start
		} else {
			spans = append(spans, walk.Span{Offset: start, Bytes: end - start, FirstLine: int(b.firstLine)})
		}
	}
	if spans == nil {
		return nil, false
	}
	return &walk.Shortcut{Stamp: known.stamp.TreeStamp, Spans: spans}, true
}

func (v *view) offer(f *file, yield func(walk.File) bool) (more bool) {
	shortcut, ok := v.candidate(f)
	return !ok || yield(walk.File{Dir: f.dir.Dir, Entry: f.entry, Shortcut: shortcut})
}

func offerFailure(d *dir, err error, yield func(walk.File) bool) (more bool) {
	return err == nil || walk.Gone(err) || yield(walk.File{Dir: d.Dir, Err: err})
}

func (v *view) visit(d *dir, yield func(walk.File) bool) (more bool) {
	known := d.listing.Load()
	for at, c := range known.children {
		switch {
		case !v.filter.Admits(d.Dir, known.Entries[at]):
		case c.file != nil:
			if !v.offer(c.file, yield) {
				return false
			}
		case v.filter.Stopped() || !v.visit(c.dir, yield):
			return false
		}
	}
	return offerFailure(d, known.err, yield)
}

// sorted gives those of a few files and unlistable directories that a visit from top would.
func (v *view) sorted(top *dir, files []*file, unlistable map[*dir]struct{}) iter.Seq[walk.File] {
	type placed struct {
		path string
		child
	}
	places := make([]placed, 0, len(files)+len(unlistable))
	for d := range unlistable {
		places = append(places, placed{d.Prefix, child{dir: d}})
	}
	return func(yield func(walk.File) bool) {
		for _, f := range files {
			if v.reaches(top, f.dir) && v.filter.Admits(f.dir.Dir, f.entry) {
				places = append(places, placed{f.dir.Prefix + f.entry.Name(), child{file: f}})
			}
		}
		slices.SortFunc(places, func(a, b placed) int { return strings.Compare(a.path, b.path) })
		for _, p := range slices.Compact(places) {
			if p.file != nil && !v.offer(p.file, yield) ||
				p.dir != nil && v.reaches(top, p.dir) && !offerFailure(p.dir, p.dir.listing.Load().err, yield) {
				return
			}
		}
	}
}

func (v *view) reaches(top, d *dir) bool {
	if v.filter.Keep == nil && v.filter.From == "" {
		return strings.HasPrefix(d.Prefix, top.Prefix)
	}
	return d == top || d.parent != nil && v.reaches(top, d.parent) && v.filter.Admits(d.parent.Dir, d.entry)
}

// Named gives what walk.Files would, less the files whose name does not match.
// It reports false if the index does not cover root, or not yet.
func (ix *Index) Named(root *walk.Dir, names *walk.NameMatcher, filter *walk.Filter) (iter.Seq[walk.File], bool) {
	if ix.Phase() == Listing {
		return nil, false
	}
	asked := time.Now()
	ix.mu.Lock()
	defer ix.mu.Unlock()
	top := ix.refresh(root.Prefix, asked, false)
	v := &nameView{filter: filter, names: names}
	return func(yield func(walk.File) bool) { v.visit(top, yield) }, top != nil
}

type nameView struct {
	filter *walk.Filter
	names  *walk.NameMatcher
	// matching is a stack of the matching entries of the directories being visited.
	matching []int
}

func (v *nameView) visit(d *dir, yield func(walk.File) bool) (more bool) {
	known, base := d.listing.Load(), len(v.matching)
	v.matching = v.names.AppendMatching(v.matching, known.names)
	files, subdirs := v.matching[base:], known.subdirs
	for len(files) > 0 || len(subdirs) > 0 {
		if len(files) == 0 || len(subdirs) > 0 && subdirs[0] < files[0] {
			sub := known.children[subdirs[0]].dir
			if subdirs = subdirs[1:]; v.filter.Admits(d.Dir, sub.entry) && !v.visit(sub, yield) {
				return false
			}
			continue
		}
		entry := known.Entries[files[0]]
		if files = files[1:]; !entry.IsDir() && v.filter.Admits(d.Dir, entry) && !yield(walk.File{Dir: d.Dir, Entry: entry}) {
			return false
		}
	}
	v.matching = v.matching[:base]
	return offerFailure(d, known.err, yield)
}
