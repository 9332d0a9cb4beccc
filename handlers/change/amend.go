package change

import (
	"bytes"
	"slices"

	"stet/guard/fault"
	"stet/handlers/text"
)

// Decision is a reviewer's approval.
type Decision struct {
	// Hunks lists the ids to keep; nil keeps all. Ids count from 1 through the steps in order.
	Hunks []int
	// Contents maps a step's index to the reviewer's own final text.
	Contents map[int]string
	Comment  string
	Save     bool
	// OnOutput, if set, gets a command's output.
	OnOutput func(text string)
}

// Amend returns the steps as decided, by their index in the plan and nil where dropped.
func (p *Plan) Amend(decision Decision) (steps []*Step, amended bool, err error) {
	kept := map[int]bool{}
	for _, id := range decision.Hunks {
		kept[id] = true
	}
	nextID := 1
	for index, step := range p.Steps() {
		var hunks []text.Hunk
		keptCount := 0
		for i := range step.HunkCount() {
			if decision.Hunks == nil || kept[nextID] {
				keptCount++
				hunks = append(hunks, step.Hunks[i:min(i+1, len(step.Hunks))]...)
			}
			delete(kept, nextID)
			nextID++
		}
		decided := step
		if content, given := decision.Contents[index]; given {
			decided, err = step.withContents([]byte(content))
		} else if keptCount == 0 {
			decided = nil
		} else if keptCount < step.HunkCount() {
			decided, err = step.withText(text.Apply(step.BeforeText(), step.After.Text, hunks))
		}
		if err != nil {
			return nil, false, err
		}
		steps, amended = append(steps, decided), amended || decided != step
	}
	for id := range kept {
		return nil, false, fault.New(fault.InvalidArgument, "the proposal has no hunk %d", id).WithHint("Use the ids in the proposal's files.")
	}
	return steps, amended, nil
}

// withContents takes a reviewer's text. Their editor may have changed line endings
// or shown U+FFFD for bytes, so lines that read the same keep the bytes they had.
func (s *Step) withContents(content []byte) (*Step, error) {
	if !s.EditsText() {
		return nil, fault.New(fault.InvalidArgument, "contents names %s, whose step is not an edit of text that was shown whole", s.Target()).
			WithHint("Keep or drop that file through hunks.")
	}
	if text.SameLines(content, s.After.Text) {
		return s, nil
	}
	final := text.Rewrite(s.After.Text, content)
	if s.Before != nil && s.keepsEndings() {
		final = text.Rewrite(s.Before.Text, content)
	}
	return s.withText(final)
}

// keepsEndings is false for a step that converts line endings, which an amendment must not take back.
func (s *Step) keepsEndings() bool {
	return len(s.Before.Text) > 0 && bytes.Equal(text.Rewrite(s.Before.Text, s.After.Text), s.After.Text)
}

func withoutDropped(steps []*Step) []*Step {
	return slices.DeleteFunc(steps, func(step *Step) bool { return step == nil })
}
