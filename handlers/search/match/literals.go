package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Clause is a set of folded, non-empty strings of which a line must hold at least one.
type Clause []string

const (
	// maxSpellings bounds how far classes and alternatives are multiplied out.
	maxSpellings = 16
	maxClause    = 64
	// Each needle is a pass over the text, and past this many the automaton alone is faster.
	maxNeedles = 16
)

// facts is what is known of the strings that an expression matches.
type facts struct {
	// spellings lists all of them, or is nil if they are too many.
	spellings []string
	clauses   []Clause
}

func requiredClauses(tree *syntax.Regexp) []Clause { return analyse(tree).required() }

func (f facts) required() []Clause {
	if f.spellings != nil && !slices.Contains(f.spellings, "") {
		return append(f.clauses, f.spellings)
	}
	return f.clauses
}

func analyse(tree *syntax.Regexp) facts {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return facts{spellings: []string{""}}
	case syntax.OpLiteral:
		// U+FFFD also matches any invalid byte.
		if !slices.Contains(tree.Rune, utf8.RuneError) {
			return facts{spellings: []string{string(AppendFolded(nil, []byte(string(tree.Rune))))}}
		}
	case syntax.OpCharClass:
		return facts{spellings: classSpellings(tree.Rune)}
	case syntax.OpCapture:
		return analyse(tree.Sub[0])
	case syntax.OpPlus:
		return facts{clauses: requiredClauses(tree.Sub[0])}
	case syntax.OpQuest:
		if inner := analyse(tree.Sub[0]); inner.spellings != nil {
			return facts{spellings: append(inner.spellings, "")}
		}
	case syntax.OpConcat:
		return analyseSequence(tree.Sub)
	case syntax.OpAlternate:
		return analyseChoice(tree.Sub)
	}
	return facts{}
}

func classSpellings(ranges []rune) (spellings []string) {
	const maxClassSpellings = 10
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if folded := string(foldRune(r)); !slices.Contains(spellings, folded) {
				spellings = append(spellings, folded)
			}
			if len(spellings) > maxClassSpellings || r == utf8.RuneError || !utf8.ValidRune(r) {
				return nil
			}
		}
	}
	return spellings
}

func analyseSequence(parts []*syntax.Regexp) facts {
	run, whole := facts{spellings: []string{""}}, true
	for _, part := range parts {
		next := analyse(part)
		if next.spellings != nil && len(run.spellings)*len(next.spellings) <= maxSpellings {
			run.spellings = product(run.spellings, next.spellings)
			continue
		}
		run, whole = facts{spellings: next.spellings, clauses: append(run.required(), next.clauses...)}, false
		if run.spellings == nil {
			run.spellings = []string{""}
		}
	}
	if whole {
		return run
	}
	return facts{clauses: run.required()}
}

func product(heads, tails []string) (joined []string) {
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}

func analyseChoice(branches []*syntax.Regexp) facts {
	var spellings []string
	var clause Clause
	spelled, bound := true, true
	for _, branch := range branches {
		known := analyse(branch)
		best := bestClause(known.required(), maxClause)
		spelled, bound = spelled && known.spellings != nil, bound && best != nil
		spellings, clause = append(spellings, known.spellings...), append(clause, best...)
	}
	switch {
	case spelled && len(spellings) <= maxClause:
		return facts{spellings: spellings}
	case bound && len(clause) <= maxClause:
		return facts{clauses: []Clause{clause}}
	}
	return facts{}
}

// rarest picks the clause to look for with needles, or nil if none would pay.
func rarest(clauses []Clause) Clause {
	const worthwhile = 25
	if best := bestClause(clauses, maxNeedles); best != nil && selectivity(best) >= worthwhile {
		return best
	}
	return nil
}

func bestClause(clauses []Clause, maxSize int) (best Clause) {
	for _, clause := range clauses {
		if len(clause) <= maxSize && (best == nil || selectivity(clause) > selectivity(best)) {
			best = clause
		}
	}
	return best
}

// selectivity grows as the clause's commonest string gets rarer, and falls with its size.
func selectivity(clause Clause) int {
	const perByte, perString, plenty = 12, 6, 200
	least := plenty
	for _, literal := range clause {
		score := 0
		for i := range len(literal) {
			score += perByte + rarity(literal[i])/2
		}
		least = min(least, score)
	}
	return least - perString*(len(clause)-1)
}
