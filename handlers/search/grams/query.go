package grams

import (
	"iter"
	"math/bits"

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
			text := []byte(literal)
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
	return query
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
	for _, at := range term.rows {
		if !among.and(&g.rows[at&uint64(len(g.rows)-1)]) {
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
