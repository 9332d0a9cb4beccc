package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

type (
	megabytes float64
	ratio     float64
	// count is shown with thousands separators.
	count int
)

func ratioOf(a, b time.Duration) ratio {
	if a == 0 || b == 0 {
		return 0
	}
	return ratio(a) / ratio(b)
}

func (c count) String() string {
	if c < 1000 {
		return strconv.Itoa(int(c))
	}
	return fmt.Sprintf("%s,%03d", c/1000, int(c%1000))
}

// show words a cell. A zero time or ratio is one that was not measured.
func show(cell any) string {
	if cell == time.Duration(0) || cell == ratio(0) {
		return "-"
	}
	switch value := cell.(type) {
	case time.Duration:
		if value >= time.Second {
			return threeDigits(value.Seconds()) + " s"
		}
		return threeDigits(value.Seconds()*1000) + " ms"
	case megabytes:
		return threeDigits(float64(value)) + " MB"
	case ratio:
		return threeDigits(float64(value)) + "x"
	}
	return fmt.Sprint(cell)
}

// threeDigits keeps three significant digits, and at most three decimals.
func threeDigits(value float64) string {
	decimals := 2 - math.Floor(math.Log10(math.Abs(value)))
	return strconv.FormatFloat(value, 'f', int(max(0, min(3, decimals))), 64)
}

type table struct {
	title string
	rows  [][]string
	note  string
}

func (t *table) add(cells ...any) {
	var row []string
	for _, cell := range cells {
		row = append(row, show(cell))
	}
	t.rows = append(t.rows, row)
}

// addTimes adds a row with the times of the named contenders, and then the other cells.
func (t *table) addTimes(label string, times medians, names []string, others ...any) {
	cells := []any{label}
	for _, name := range names {
		cells = append(cells, times[name])
	}
	t.add(append(cells, others...)...)
}

func (t *table) markdown() string {
	var out strings.Builder
	if t.title != "" {
		fmt.Fprintf(&out, "\n### %s\n", t.title)
	}
	out.WriteString("\n")
	for i, row := range t.rows {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&out, "|---|%s\n", strings.Repeat("--:|", len(row)-1))
		}
	}
	if t.note != "" {
		fmt.Fprintf(&out, "\n%s\n", t.note)
	}
	return out.String()
}

// report is the targets with their verdicts, and then the tables behind them.
type report struct {
	targets [][]any
	met     int
	tables  []*table
}

// table starts a table. One with no title continues the one before.
func (r *report) table(title string, header ...string) *table {
	t := &table{title: title, rows: [][]string{header}}
	r.tables = append(r.tables, t)
	return t
}

func (r *report) target(work string, ours any, against, result, target string, met bool) {
	verdict := "**missed**"
	if met {
		verdict = "met"
		r.met++
	}
	r.targets = append(r.targets, []any{work, ours, against, result, target, verdict})
}

// wantFaster sets the target that stet is at least factor times as fast as a peer.
func (r *report) wantFaster(work string, ours time.Duration, peer string, theirs time.Duration, factor ratio) {
	speed := ratioOf(theirs, ours)
	r.target(work, ours, peer+" "+show(theirs), show(speed)+" as fast", fmt.Sprintf("at least %vx", factor), speed >= factor)
}

// wantWithin sets the target that stet takes at most factor times as long as a baseline.
func (r *report) wantWithin(work string, ours time.Duration, baseline string, theirs time.Duration, factor ratio) {
	cost := ratioOf(ours, theirs)
	r.target(work, ours, baseline+" "+show(theirs), show(cost)+" as long", fmt.Sprintf("at most %vx", factor), cost > 0 && cost <= factor)
}

func (r *report) wantMemoryUnder(work string, ours megabytes, peer string, theirs, limit megabytes) {
	r.target(work, ours, peer+" "+show(theirs), show(ratio(ours/theirs))+" as much", fmt.Sprintf("under %v MB", limit), ours < limit)
}

// linearSlack is how much the cost of one file may grow when there are ten times as many.
const linearSlack = 1.5

// wantLinear sets the target that ten times the files cost about ten times as much, or less.
func wantLinear[Cost time.Duration | megabytes](r *report, work string, large Cost, smallFiles count, small Cost) {
	growth := ratio(large) / ratio(small)
	against := fmt.Sprintf("%s files %s", smallFiles, show(small))
	r.target(work, large, against, show(growth)+" as much", fmt.Sprintf("at most %vx", 10*linearSlack), growth <= 10*linearSlack)
}

func (r *report) markdown() string {
	var out strings.Builder
	if len(r.targets) > 0 {
		summary := table{title: "Targets", note: fmt.Sprintf("%d of %d targets are met.", r.met, len(r.targets))}
		summary.add("Work", "stet", "Against", "Result", "Target", "Verdict")
		for _, cells := range r.targets {
			summary.add(cells...)
		}
		out.WriteString(summary.markdown())
	}
	for _, t := range r.tables {
		out.WriteString(t.markdown())
	}
	return out.String()
}
