package grams

import (
	"iter"
	"math/bits"
	"slices"

	"stet/handlers/search/match"
)

// Query is what a block must hold: for each clause, all the grams of one of its strings.
type Query struct{ clauses [][]term }

type term struct {
	rows     []uint64
	nonASCII bool
}

// NewQuery leaves out the clauses that grams can say nothing about.
func NewQuery(required []match.Clause) Query {
	const maxRows = 32
	var query Query
	for _, clause := range required {
		terms, telling := make([]term, len(clause)), true
		for i, literal := range clause {
			text := []byte(literal[:min(len(literal), overlapBytes)])
			terms[i].nonASCII = !match.IsASCII(text)
			for at := 0; at+gramBytes <= len(text); at += 1 + len(text)/maxRows {
				terms[i].rows = append(terms[i].rows, bitAt(text[at:]))
			}
			telling = telling && (terms[i].nonASCII || len(terms[i].rows) > 0)
		}
		if telling {
			query.clauses = append(query.clauses, terms)
		}
	}
	// The clause whose shortest string is longest selects the fewest.
	slices.SortStableFunc(query.clauses, func(a, b []term) int { return fewestRows(b) - fewestRows(a) })
	return query
}

func fewestRows(clause []term) int {
	return len(slices.MinFunc(clause, func(a, b term) int { return len(a.rows) - len(b.rows) }).rows)
}

// Set is the columns that a query selected. It outlives changes to the table.
type Set struct {
	rows  []row
	Count int
}

// Select returns the columns whose blocks may satisfy the query.
func (t *Table) Select(query Query) Set {
	for i := range t.staged {
		t.flush(&t.staged[i])
	}
	selected := Set{rows: make([]row, len(t.groups))}
	for i, g := range t.groups {
		selected.rows[i] = g.live
	}
	var pieces []row
	for n, clause := range query.clauses {
		// A line may meet each clause in a different piece, so only the first speaks for pieces.
		if n == 1 {
			pieces = slices.Clone(selected.rows)
		}
		t.narrowToAny(clause, selected.rows)
	}
	for i := range selected.rows {
		if pieces != nil && pieces[i].and(&t.groups[i].pieces) {
			selected.rows[i].or(&pieces[i])
		}
		for _, word := range &selected.rows[i] {
			selected.Count += bits.OnesCount64(word)
		}
	}
	return selected
}

func (t *Table) narrowToAny(clause []term, among []row) {
	if len(clause) == 1 {
		t.narrowTo(clause[0], among)
		return
	}
	before, holding := slices.Clone(among), make([]row, len(among))
	clear(among)
	for _, term := range clause {
		copy(holding, before)
		t.narrowTo(term, holding)
		for i := range among {
			among[i].or(&holding[i])
		}
	}
}

// narrowTo clears the columns that lack the term. Nearly every row it reads
// misses the cache, so it takes one gram through all the groups at a time:
// those reads do not depend on each other, and the processor overlaps them.
func (t *Table) narrowTo(term term, among []row) {
	open := make([]int32, 0, len(among))
	for i, g := range t.groups {
		if among[i] != (row{}) && (!term.nonASCII || among[i].and(&g.nonASCII)) {
			open = append(open, int32(i))
		}
	}
	fetched := make([]uint64, len(open))
	for _, at := range term.rows {
		for n, i := range open {
			fetched[n] = t.groups[i].row(at)[0]
		}
		left := open[:0]
		for _, i := range open {
			if among[i].and(t.groups[i].row(at)) {
				left = append(left, i)
			}
		}
		open = left
	}
}

func (g *group) row(bit uint64) *row { return &g.rows[bit&uint64(len(g.rows)-1)] }

func (r *row) and(other *row) (anyLeft bool) {
	var left uint64
	for i := range r {
		r[i] &= other[i]
		left |= r[i]
	}
	return left != 0
}

func (r *row) or(other *row) {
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
