package match

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stet/guard/fault"
)

// The alphabet has case variants of other lengths, bytes that masks confuse, and invalid UTF-8.
var alphabet = []string{
	"a", "A", "b", "k", "K", "\u212a", "s", "ſ", "_", "\x7f", "@", "`", " ", "0", "р", "Р", "ѐ", "о", "ᲂ", "σ", "ς", "Σ",
	"中", "文", "\r", "\ufffd", "\xff", "\xe4\xb8", "\n", "\n", "\r\n",
}

func randomText(random *rand.Rand, pieces int, from []string) string {
	var text strings.Builder
	for range pieces {
		text.WriteString(from[random.IntN(len(from))])
	}
	return text.String()
}

func randomLiteral(random *rand.Rand) string {
	return randomText(random, 1+random.IntN(2), alphabet[:slices.Index(alphabet, "\xff")])
}

func randomRegexp(random *rand.Rand, depth int) string {
	atoms := []string{".", `\w`, `\W`, `\s`, `\d`, `\b`, `\B`, "^", "$", "[ab]", "[^a]", "[k中]", `\pL`, "(?i:k)", "(?-i:s)", "(?s:.)", ""}
	switch kind := random.IntN(8); {
	case depth == 0 && kind < 3:
		return atoms[random.IntN(len(atoms))]
	case depth == 0:
		return regexp.QuoteMeta(randomLiteral(random))
	case kind < 4:
		return randomRegexp(random, depth-1) + randomRegexp(random, random.IntN(depth))
	case kind < 6:
		return "(" + randomRegexp(random, depth-1) + "|" + randomRegexp(random, depth-1) + ")"
	}
	return "(?:" + randomRegexp(random, depth-1) + ")" + []string{"*", "+", "?", "{2}", "{1,3}"}[random.IntN(5)]
}

func found(pattern *Pattern, text []byte) (starts []int) {
	scanner := pattern.NewScanner()
	scanner.Reset(text)
	for hit, ok := scanner.Next(0); ok; hit, ok = scanner.Next(hit.Next) {
		starts = append(starts, scanner.Start(hit))
	}
	return starts
}

func expected(t *testing.T, pattern *Pattern, oracle *regexp.Regexp, text []byte) (starts []int) {
	offset := 0
	for line := range bytes.Lines(text) {
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		if ended {
			body = bytes.TrimSuffix(body, []byte("\r"))
		}
		if at := oracle.FindIndex(body); at != nil {
			starts = append(starts, offset+at[0])
			folded := string(AppendFolded(nil, body))
			for _, clause := range pattern.Required() {
				if !slices.ContainsFunc(clause, func(literal string) bool { return strings.Contains(folded, literal) }) {
					t.Fatalf("%q matches %q, which holds none of %q", oracle, body, clause)
				}
			}
		}
		offset += len(line)
	}
	return starts
}

func TestAgreesWithTheRegexpPackage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 6000 {
		isRegexp, caseSensitive := round%3 > 0, round%2 == 0
		query := randomLiteral(random)
		source := literalSource(query)
		if isRegexp {
			query = randomRegexp(random, random.IntN(4))
			source = query
		}
		if !caseSensitive {
			source = "(?i)" + source
		}
		pattern, err := Compile(query, isRegexp, caseSensitive)
		if err != nil {
			t.Fatalf("%q: %v", query, err)
		}
		letters := slices.DeleteFunc(slices.Clone(alphabet), func(string) bool { return random.IntN(3) == 0 })
		text := []byte(randomText(random, random.IntN(300), letters))
		if got, want := found(pattern, text), expected(t, pattern, regexp.MustCompile(source), text); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", source, text, got, want)
		}
	}
}

func TestAutomatonSurvivesRunningOutOfStates(t *testing.T) {
	const source = `a[ab]{14}$`
	text := []byte(randomText(rand.New(rand.NewPCG(2, 2)), 60_000, strings.Split(strings.Repeat("ab", 20)+"\n", "")))
	pattern, _ := Compile(source, true, true)
	if got, want := found(pattern, text), expected(t, pattern, regexp.MustCompile(source), text); len(want) == 0 || !slices.Equal(got, want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

func TestALongLineIsLocatedInOnePass(t *testing.T) {
	pattern, _ := Compile(`[ab]{1,200}c`, true, true)
	if got := found(pattern, []byte(strings.Repeat("ab", 1_000_000)+"c")); !slices.Equal(got, []int{2_000_000 - 200}) {
		t.Fatalf("got %v", got)
	}
}

func TestProbesFindEveryOffset(t *testing.T) {
	n, _, _ := newNeedle("needle", true)
	for size := len(n.values); size < 140; size++ {
		starts := size - len(n.values) + 1
		for want := range starts + 1 {
			// The needle that only fits past the end must not be seen.
			text := append(bytes.Repeat([]byte("."), want), "NeEdLe"+strings.Repeat(".", size)...)[:size]
			if got := n.probes.first(text, starts); got != want {
				t.Fatalf("got %d of %d starts, want %d", got, starts, want)
			}
		}
	}
}

func TestRequiredLiterals(t *testing.T) {
	for query, want := range map[string]string{
		`func \w+Handler\(`: `[["FUNC "] ["HANDLER("]]`,
		`(get|set)_value`:   `[["GET_VALUE" "SET_VALUE"]]`,
		`colou?r`:           `[["COLOUR" "COLOR"]]`,
		`alpha.*x|beta\d`:   `[["ALPHA" "BETA0" "BETA1" "BETA2" "BETA3" "BETA4" "BETA5" "BETA6" "BETA7" "BETA8" "BETA9"]]`,
		`\w+(foo)*`:         `[]`,
	} {
		pattern, _ := Compile(query, true, true)
		if got := fmt.Sprintf("%q", pattern.Required()); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestBadQueriesAreRefused(t *testing.T) {
	for query, cause := range map[string]string{
		"(":                              "missing closing )",
		"(?=x)":                          "unsupported",
		`a\nb`:                           "line break",
		strings.Repeat("a", 9000):        "longer than",
		strings.Repeat(`\w{1000}`, 1000): "too large",
	} {
		if _, err := Compile(query, true, false); !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v, want %q", query, err, cause)
		}
	}
}
