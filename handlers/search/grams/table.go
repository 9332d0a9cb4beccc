package grams

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"stet/handlers/search/match"
)

// A row is one cache line: one bit of each of a group's signatures.
const (
	rowWords     = 8
	groupColumns = 64 * rowWords
)

type row [rowWords]uint64

// group stores signatures of one width as columns, so that a query reads only the rows of its grams.
type group struct {
	rows []row
	// stained marks the columns that have ever been used, and so need clearing.
	live, nonASCII, stained row
}

// Column names a stored signature.
type Column uint32

// Table stores signatures. It is not safe for concurrent use.
type Table struct {
	// Reserve is asked before the table grows by so many bytes.
	Reserve func(bytes int64) bool
	groups  []*group
	free    [maxWidthLog + 1][]Column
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
	if g.stained[word]&bit != 0 {
		for i := range g.rows {
			g.rows[i][word] &^= bit
		}
	}
	g.live[word] |= bit
	g.stained[word] |= bit
	if signature.nonASCII {
		g.nonASCII[word] |= bit
	}
	for i, set := range signature.words {
		rows := (*[64]row)(g.rows[64*i:])
		for ; set != 0; set &= set - 1 {
			rows[bits.TrailingZeros64(set)&63][word] |= bit
		}
	}
	return column, true
}

// Remove frees a column for reuse.
func (t *Table) Remove(column Column) {
	g, word, bit := t.locate(column)
	g.live[word] &^= bit
	g.nonASCII[word] &^= bit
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
	rows, err := allocateRows(1 << widthLog)
	if err != nil {
		return false
	}
	t.groups = append(t.groups, &group{rows: rows})
	for i := range groupColumns {
		t.free[widthLog] = append(t.free[widthLog], Column(len(t.groups)*groupColumns-1-i))
	}
	return true
}

// Columns is one more than the highest column that Add can have given.
func (t *Table) Columns() int { return len(t.groups) * groupColumns }

// Close empties the table and returns its memory to the system.
func (t *Table) Close() {
	for _, g := range t.groups {
		releaseRows(g.rows)
	}
	*t = Table{Reserve: t.Reserve}
}

// Query is what a block must hold: for each clause, all the grams of one of its strings.
type Query struct{ clauses [][]term }

type term struct {
	hashes   []uint64
	nonASCII bool
}

// NewQuery leaves out the clauses that grams can say nothing about.
func NewQuery(required []match.Clause) Query {
	const maxHashes = 32
	var query Query
	for _, clause := range required {
		terms, telling := make([]term, len(clause)), true
		for i, literal := range clause {
			text := []byte(literal)
			terms[i].nonASCII = !match.IsASCII(text)
			for at := 0; at+gramBytes <= len(text); at += 1 + len(text)/maxHashes {
				terms[i].hashes = append(terms[i].hashes, hash(binary.LittleEndian.Uint32(text[at:])))
			}
			telling = telling && (terms[i].nonASCII || len(terms[i].hashes) > 0)
		}
		if telling {
			query.clauses = append(query.clauses, terms)
		}
	}
	return query
}

// Set is the columns that a query selected. It outlives changes to the table.
type Set struct {
	rows  []row
	Count int
}

// Select returns the columns whose blocks may satisfy the query.
func (t *Table) Select(query Query) Set {
	selected := Set{rows: make([]row, len(t.groups))}
	for i, g := range t.groups {
		possible := g.live
		for _, clause := range query.clauses {
			var either row
			for _, term := range clause {
				either.or(g.holding(term, possible))
			}
			possible = either
		}
		selected.rows[i] = possible
		for _, word := range possible {
			selected.Count += bits.OnesCount64(word)
		}
	}
	return selected
}

func (g *group) holding(term term, among row) row {
	if term.nonASCII && !among.and(&g.nonASCII) {
		return among
	}
	for _, hash := range term.hashes {
		if !among.and(&g.rows[hash&uint64(len(g.rows)-1)]) {
			break
		}
	}
	return among
}

func (r *row) and(other *row) (anyLeft bool) {
	var left uint64
	for i := range r {
		r[i] &= other[i]
		left |= r[i]
	}
	return left != 0
}

func (r *row) or(other row) {
	for i := range r {
		r[i] |= other[i]
	}
}

// Has reports whether a column that existed at the time was selected.
func (s Set) Has(column Column) bool {
	return s.rows[column/groupColumns][column/64%rowWords]&(1<<(column%64)) != 0
}

// All yields the selected columns.
func (s Set) All() iter.Seq[Column] {
	return func(yield func(Column) bool) {
		for i := range len(s.rows) * rowWords {
			for set := s.rows[i/rowWords][i%rowWords]; set != 0; set &= set - 1 {
				if !yield(Column(64*i + bits.TrailingZeros64(set))) {
					return
				}
			}
		}
	}
}
