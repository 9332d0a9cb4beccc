package terminal

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"stet/server/wire"
)

const (
	// maxHeldOutputLines bounds what commands pile up while the person looks at a proposal.
	maxHeldOutputLines = 2000
	// maxUnendedBytes is how much of a line is held back to wait for its end.
	maxUnendedBytes = 4096
)

// feed collects what happens in the sidecar until the screen is free, so that
// nothing scrolls a proposal away while a person reads it.
type feed struct {
	style Style

	mu          sync.Mutex
	held        []feedLine
	outputLines int
	dropped     int
	jobs        map[string]*runningJob
}

type feedLine struct {
	text     string
	isOutput bool
}

type runningJob struct {
	// unended is each stream's last line so far.
	unended map[string]string
}

func (f *feed) add(lines string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = append(f.held, feedLine{text: lines})
}

// take returns all that is held.
func (f *feed) take() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var out strings.Builder
	for _, line := range f.held {
		if line.isOutput && f.dropped > 0 {
			out.WriteString(f.style.Note("%s(%s left out)", outputMargin, count(f.dropped, "line")))
			f.dropped = 0
		}
		out.WriteString(line.text)
	}
	f.held, f.outputLines = nil, 0
	return out.String()
}

func (f *feed) runningJobs() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.jobs))
}

func (f *feed) changed(params []byte) {
	var event struct {
		Change wire.Change `json:"change"`
	}
	if json.Unmarshal(params, &event) == nil {
		change := event.Change
		f.add(f.style.wrap(green, "✓ ") + f.style.paint(plain, change.Title) + f.style.Note("  %s · change %s", change.Caller, change.ID))
	}
}

func (f *feed) jobChanged(params []byte) {
	var event struct {
		Job struct {
			ID       string `json:"job_id"`
			Command  string `json:"command"`
			Caller   string `json:"caller"`
			Running  bool   `json:"running"`
			ExitCode int    `json:"exit_code"`
		} `json:"job"`
	}
	if json.Unmarshal(params, &event) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	job := event.Job
	if job.Running {
		f.jobs[job.ID] = &runningJob{unended: map[string]string{}}
		f.held = append(f.held, feedLine{text: f.style.wrap(cyan, "$ ") + f.style.paint(plain, job.Command) + f.style.Note("  %s", job.Caller)})
		return
	}
	if ended := f.jobs[job.ID]; ended != nil {
		f.addOutput(ended.unended["stdout"])
		f.addOutput(ended.unended["stderr"])
		delete(f.jobs, job.ID)
	}
	mark := f.style.wrap(green, "✓ ")
	if job.ExitCode != 0 {
		mark = f.style.wrap(red, "✗ ")
	}
	f.held = append(f.held, feedLine{text: mark + f.style.paint(plain, job.Command) + f.style.Note("  exit code %d", job.ExitCode)})
}

func (f *feed) jobOutput(params []byte) {
	var output wire.JobOutputParams
	if json.Unmarshal(params, &output) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	text := output.Text
	if job := f.jobs[output.JobID]; job != nil {
		text, job.unended[output.Stream] = wholeLines(job.unended[output.Stream] + text)
	}
	f.addOutput(text)
}

// wholeLines splits off a last line that may yet go on.
func wholeLines(text string) (whole, unended string) {
	end := strings.LastIndexByte(text, '\n') + 1
	if len(text)-end > maxUnendedBytes {
		return text, ""
	}
	return text[:end], text[end:]
}

func (f *feed) addOutput(text string) {
	for line := range strings.Lines(text) {
		f.held = append(f.held, feedLine{text: f.style.block(outputMargin, plain, line), isOutput: true})
		f.outputLines++
	}
	f.held = slices.DeleteFunc(f.held, func(line feedLine) bool {
		if !line.isOutput || f.outputLines <= maxHeldOutputLines {
			return false
		}
		f.outputLines, f.dropped = f.outputLines-1, f.dropped+1
		return true
	})
}
