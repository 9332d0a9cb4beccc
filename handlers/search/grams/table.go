package grams

import "math/bits"

// A row is one cache line: one bit of each of a group's signatures.
const (
	rowWords     = 8
	groupColumns = 64 * rowWords
)

// Groups are cut from slabs of 16 MiB, which take memory only as they are used.
const slabRows = 1 << 18

// SlackBytes is the most that a table holds in columns it has never used: a group of each width.
const SlackBytes = 2 * rowWords * 8 << maxWidthLog

type row [rowWords]uint64

// group stores signatures of one width as columns, so that a query reads only the rows of its grams.
type group struct {
	rows                   []row
	live, nonASCII, pieces row
}

// Column names a stored signature.
type Column uint32

// Table stores signatures. It is not safe for concurrent use.
type Table struct {
	// Reserve is asked before the table grows by so many bytes.
	Reserve func(bytes int64) bool
	groups  []*group
	free    [maxWidthLog + 1][]Column
	slabs   [][]row
	spare   []row
	staged  [maxWidthLog + 1]stage
}

// stage holds new signatures for up to 64 neighbouring columns. Turning them
// into rows together costs a tenth of setting their bits one by one.
type stage struct {
	first  Column
	filled uint64
	// squares[i][c] is word i of the signature for column first+c.
	squares [][64]uint64
}

// Add stores a signature, unless there is no memory for it.
func (t *Table) Add(signature Signature) (Column, bool) {
	free := &t.free[signature.widthLog()]
	if len(*free) == 0 && !t.grow(signature.widthLog()) {
		return 0, false
	}
	column := (*free)[len(*free)-1]
	*free = (*free)[:len(*free)-1]

	g, word, bit := t.locate(column)
	g.live[word] |= bit
	if signature.nonASCII {
		g.nonASCII[word] |= bit
	}
	if signature.isPiece {
		g.pieces[word] |= bit
	}
	staged := &t.staged[signature.widthLog()]
	if staged.first != column&^63 {
		t.flush(staged)
	}
	if staged.squares == nil {
		staged.squares = make([][64]uint64, len(signature.words))
	}
	staged.first, staged.filled = column&^63, staged.filled|bit
	for i, set := range signature.words {
		staged.squares[i][column%64] = set
	}
	return column, true
}

func (t *Table) flush(staged *stage) {
	if staged.filled == 0 {
		return
	}
	g, word, _ := t.locate(staged.first)
	for i := range staged.squares {
		transpose(&staged.squares[i])
		rows := (*[64]row)(g.rows[64*i:])
		for r, set := range &staged.squares[i] {
			rows[r][word] = rows[r][word]&^staged.filled | set&staged.filled
		}
	}
	staged.filled = 0
}

// transpose mirrors a square of bits by swapping ever smaller corners.
func transpose(square *[64]uint64) {
	swapCorners(square, 32, 0x00000000ffffffff)
	swapCorners(square, 16, 0x0000ffff0000ffff)
	swapCorners(square, 8, 0x00ff00ff00ff00ff)
	swapCorners(square, 4, 0x0f0f0f0f0f0f0f0f)
	swapCorners(square, 2, 0x3333333333333333)
	swapCorners(square, 1, 0x5555555555555555)
}

func swapCorners(square *[64]uint64, size uint, low uint64) {
	for i := uint(0); i < 64; i = (i + size + 1) &^ size {
		swapped := (square[i]>>size ^ square[(i+size)%64]) & low
		square[i] ^= swapped << size
		square[(i+size)%64] ^= swapped
	}
}

// Remove frees a column for reuse.
func (t *Table) Remove(column Column) {
	g, word, bit := t.locate(column)
	g.live[word] &^= bit
	g.nonASCII[word] &^= bit
	g.pieces[word] &^= bit
	free := &t.free[bits.TrailingZeros(uint(len(g.rows)))]
	*free = append(*free, column)
}

func (t *Table) locate(column Column) (g *group, word Column, bit uint64) {
	return t.groups[column/groupColumns], column / 64 % rowWords, 1 << (column % 64)
}

func (t *Table) grow(widthLog int) bool {
	if !t.Reserve(rowWords * 8 << widthLog) {
		return false
	}
	count := 1 << widthLog
	if len(t.spare) < count {
		slab, err := allocateRows(slabRows)
		if err != nil {
			return false
		}
		t.slabs, t.spare = append(t.slabs, slab), slab
	}
	t.groups, t.spare = append(t.groups, &group{rows: t.spare[:count]}), t.spare[count:]
	for i := range groupColumns {
		t.free[widthLog] = append(t.free[widthLog], Column(len(t.groups)*groupColumns-1-i))
	}
	return true
}

// Columns is one more than the highest column that Add can have given.
func (t *Table) Columns() int { return len(t.groups) * groupColumns }

// Close empties the table and returns its memory to the system.
func (t *Table) Close() {
	for _, slab := range t.slabs {
		releaseRows(slab)
	}
	*t = Table{Reserve: t.Reserve}
}
