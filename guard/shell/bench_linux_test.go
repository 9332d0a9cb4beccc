package shell

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"stet/guard/settings"
)

// measure adds the median, which other work on the machine moves less than the mean.
func measure(b *testing.B, run func()) {
	var took []time.Duration
	for b.Loop() {
		begun := time.Now()
		run()
		took = append(took, time.Since(begun))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
}

func BenchmarkCommand(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		arguments := shellArguments("true")
		measure(b, func() { must(b, exec.Command(arguments[0], arguments[1:]...).Run()) })
	})
	for _, profile := range []struct{ name, sandbox, rule string }{
		{"none", settings.SandboxOff, ""}, {Landlock, Landlock, ""}, {Bubblewrap, Bubblewrap, ""}, {"by_rule", Bubblewrap, "true"},
	} {
		b.Run(profile.name, func(b *testing.B) {
			f := newFixture(b, profile.sandbox)
			f.settings.AllowCommands = []string{profile.rule}
			for _, name := range []string{"~/.ssh/key", ".git/config", ".git/hooks/a", ".vscode/a", ".github/workflows/a", ".env"} {
				f.write(name, "")
			}
			for i := range 200 {
				f.write(fmt.Sprintf("src/%d/file", i), "")
			}
			if profile.sandbox == Bubblewrap {
				waitFor(b, "the listings are kept", func() bool { f.succeeds("true"); return len(surveyed.listings) > 204 })
			}
			measure(b, func() { f.succeeds("true") })
		})
	}
}
