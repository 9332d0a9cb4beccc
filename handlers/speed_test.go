package handlers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stet/guard"
	"stet/guard/settings"
	"stet/handlers/change"
	"stet/handlers/workspace"
)

func newTestCall(t testing.TB) *Call {
	t.Setenv("HOME", t.TempDir())
	chosen := settings.Defaults()
	scope := guard.NewScope([]string{guard.RealPath(t.TempDir())}, chosen)
	return &Call{Service: &Service{Workspace: &workspace.Workspace{}}, Caller: &change.Caller{Scope: scope, Settings: chosen}, Memory: &Memory{}}
}

func putFile(t testing.TB, call *Call, name, content string) {
	path := filepath.Join(call.Scope.Root(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// BenchmarkTools times the tools without a transport, for profiling.
func BenchmarkTools(b *testing.B) {
	call := newTestCall(b)
	var source strings.Builder
	for i := 0; source.Len() < 900<<10; i++ {
		fmt.Fprintf(&source, "\tif value%d := compute(\"%d\"); value != nil {\n", i, i)
	}
	putFile(b, call, "small", source.String()[:4<<10])
	putFile(b, call, "large", source.String())
	for i := range 100 {
		putFile(b, call, fmt.Sprintf("dir/file_%d.go", i), "x")
	}
	for _, use := range [][2]string{
		{"read_file", `{"path":"small"}`}, {"read_file", `{"path":"large"}`}, {"file_info", `{"path":"small"}`}, {"list_directory", `{"path":"dir"}`},
		{"patch_file", `{"path":"large","old_text":"value9000 :=","new_text":"other :="}`},
	} {
		b.Run(use[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				result, plan, err := call.Run(b.Context(), Lookup(use[0]), []byte(use[1]))
				if err != nil {
					b.Fatal(err)
				}
				if plan == nil {
					EncodeResult(result, guard.Inside)
				}
			}
		})
	}
}
