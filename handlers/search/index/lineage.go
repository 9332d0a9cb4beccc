package index

// nodeID numbers a file or a directory. The root is 0, and its own parent.
type nodeID uint32

// lineage holds each node's parent in one small array, so that a search can
// mark its candidates, and the way down to them, without touching the tree.
type lineage struct{ parents, free []nodeID }

func (l *lineage) add(parent nodeID) nodeID {
	if len(l.free) == 0 {
		l.parents = append(l.parents, parent)
		return nodeID(len(l.parents) - 1)
	}
	id := l.free[len(l.free)-1]
	l.free, l.parents[id] = l.free[:len(l.free)-1], parent
	return id
}

func (l *lineage) remove(id nodeID) { l.free = append(l.free, id) }

// marks is a set of nodes. One made since is in it only by chance, which is
// harmless: it appeared after the search began.
type marks []uint64

func (l *lineage) noMarks() marks { return make(marks, len(l.parents)/64+1) }

func (l *lineage) mark(marked marks, id nodeID) {
	for ; !marked.has(id); id = l.parents[id] {
		marked[id/64] |= 1 << (id % 64)
	}
}

func (m marks) has(id nodeID) bool { return int(id/64) < len(m) && m[id/64]&(1<<(id%64)) != 0 }

// admits is has, except that with no marks at all it admits every node.
func (m marks) admits(id nodeID) bool { return m == nil || m.has(id) }
