package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"stet/server/calllog"
	"stet/server/wire"
)

// table aligns cells under a heading.
func (s Style) table(heading []string, rows [][]string) string {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, cells := range append([][]string{heading}, rows...) {
		for i, cell := range cells {
			cells[i] = wire.VisibleLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes everything
	first, rest, _ := strings.Cut(aligned.String(), "\n")
	return s.wrap(bold, first) + "\n" + rest
}

// History lists changes.
func (s Style) History(changes []wire.Change) string {
	if len(changes) == 0 {
		return s.Note("No changes are recorded for this workspace.")
	}
	var rows [][]string
	for _, change := range changes {
		title := change.Title
		if change.Undone {
			title += " (undone)"
		} else if !change.Undoable {
			title += " (cannot be undone)"
		}
		rows = append(rows, []string{change.ID, localTime(change.Time), change.Caller, title})
	}
	return s.table([]string{"CHANGE", "TIME", "CALLER", "WHAT"}, rows)
}

// Calls lists entries of the call log.
func (s Style) Calls(entries []calllog.Entry) string {
	if len(entries) == 0 {
		return s.Note(noCalls)
	}
	var rows [][]string
	for _, entry := range entries {
		outcome := cmp.Or(entry.Code, entry.Decision, "ok")
		if entry.DecidedBy != "" {
			outcome += " by " + entry.DecidedBy
		}
		const shownPaths = 3
		paths := strings.Join(entry.Paths[:min(len(entry.Paths), shownPaths)], ", ")
		if more := len(entry.Paths) + entry.MorePaths - shownPaths; more > 0 {
			paths += fmt.Sprintf(" and %d more", more)
		}
		if entry.Scope == "outside_workspace" {
			paths += " (outside)"
		}
		rows = append(rows, []string{
			localTime(entry.Time.UnixMilli()), entry.Caller, entry.Tool, outcome, shortDuration(entry.Duration), byteSize(int64(entry.Bytes)), paths,
		})
	}
	return s.table([]string{"TIME", "CALLER", "TOOL", "OUTCOME", "TOOK", "RETURNED", "PATHS"}, rows)
}

const noCalls = "No calls are logged for this workspace."

func shortDuration(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// ToolCost is what one tool's results added to assistants' context.
type ToolCost struct {
	Tool         string `json:"tool"`
	Calls        int    `json:"calls"`
	Failed       int    `json:"failed"`
	Bytes        int64  `json:"bytes"`
	LargestBytes int64  `json:"largest_bytes"`
}

// Costs totals calls by tool, the costliest first.
type Costs []ToolCost

// Add counts one call.
func (c *Costs) Add(entry calllog.Entry) {
	at := slices.IndexFunc(*c, func(cost ToolCost) bool { return cost.Tool == entry.Tool })
	if at < 0 {
		at, *c = len(*c), append(*c, ToolCost{Tool: entry.Tool})
	}
	costs, bytes := *c, int64(entry.Bytes)
	cost := &costs[at]
	cost.Calls, cost.Bytes, cost.LargestBytes = cost.Calls+1, cost.Bytes+bytes, max(cost.LargestBytes, bytes)
	if entry.Code != "" {
		cost.Failed++
	}
	for ; at > 0 && costs[at].Bytes > costs[at-1].Bytes; at-- {
		costs[at], costs[at-1] = costs[at-1], costs[at]
	}
}

// Costs shows the totals, with a rough count of tokens.
func (s Style) Costs(costs Costs) string {
	if len(costs) == 0 {
		return s.Note(noCalls)
	}
	const bytesPerToken = 4
	total := ToolCost{Tool: "all"}
	for _, cost := range costs {
		total.Calls, total.Failed = total.Calls+cost.Calls, total.Failed+cost.Failed
		total.Bytes, total.LargestBytes = total.Bytes+cost.Bytes, max(total.LargestBytes, cost.LargestBytes)
	}
	var rows [][]string
	for _, cost := range append(slices.Clip(costs), total) {
		rows = append(rows, []string{
			cost.Tool, fmt.Sprint(cost.Calls), fmt.Sprint(cost.Failed), byteSize(cost.Bytes), byteSize(cost.LargestBytes),
			fmt.Sprint(cost.Bytes / bytesPerToken), fmt.Sprintf("%.0f%%", 100*float64(cost.Bytes)/float64(max(total.Bytes, 1))),
		})
	}
	return s.table([]string{"TOOL", "CALLS", "FAILED", "RETURNED", "LARGEST", "TOKENS", "SHARE"}, rows) +
		s.Note("Tokens are estimated at %d bytes each.", bytesPerToken)
}
