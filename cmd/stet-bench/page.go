package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	resultsStart = "<!-- stet-bench: results start -->\n"
	resultsEnd   = "<!-- stet-bench: results end -->\n"
)

// aroundResults returns the parts of a page that people write.
func aroundResults(page string) (before, after string, err error) {
	content, err := os.ReadFile(page)
	if err != nil {
		return "", "", err
	}
	before, rest, _ := strings.Cut(string(content), resultsStart)
	_, after, found := strings.Cut(rest, resultsEnd)
	if !found {
		return "", "", fmt.Errorf("%s needs the line %q, and later the line %q", page, resultsStart, resultsEnd)
	}
	return before, after, nil
}

func rewriteResults(page, results string) error {
	before, after, err := aroundResults(page)
	if err != nil {
		return err
	}
	return os.WriteFile(page, []byte(before+resultsStart+"\n"+results+"\n"+resultsEnd+after), 0o644)
}

// describeConditions says what a reader needs to repeat the run. It names no path.
func (b *bench) describeConditions() (string, error) {
	at, err := b.newPlace("")
	if err != nil {
		return "", err
	}
	failures := []error{}
	known := func(value string, err error) string {
		failures = append(failures, err)
		return value
	}
	version := func(command *exec.Cmd) string {
		name, _, _ := strings.Cut(known(firstLineOf(command)), " (")
		return name
	}
	processor, _ := procField("/proc/cpuinfo", "model name") // Arm has none.
	load, err := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(known(string(load), err), " ")
	length := "default"
	if b.full {
		length = "full"
	}
	text := fmt.Sprintf("A %s run with seed %d on %s: Linux, %d cores of %s, load %s at the start.\n",
		length, b.seed, time.Now().Format(time.DateOnly), runtime.NumCPU(), cmp.Or(processor, runtime.GOARCH), lastMinute)
	text += fmt.Sprintf("Programs: %s; %s; %s; fff %s and the reference server %s on Node.js %s; the standard library of %s.\n",
		version(b.command(at, b.stet, "version")), version(b.command(at, b.ripgrep, "--version")), version(b.command(at, b.fd, "--version")),
		known(b.nodePackageVersion(fffPackage)), known(b.nodePackageVersion(referencePackage)),
		version(b.command(at, b.node, "--version")), version(exec.Command("go", "env", "GOVERSION")))
	if waiting, _ := strconv.ParseFloat(lastMinute, 64); waiting > float64(runtime.NumCPU()) {
		text += "**The machine was busy, so these figures are rough, and the large ratios flatter stet.**\n"
	}
	return text, errors.Join(failures...)
}

func (b *bench) nodePackageVersion(name string) (string, error) {
	var manifest struct{ Version string }
	content, err := os.ReadFile(filepath.Join(b.nodePackage(name), "package.json"))
	if err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	return manifest.Version, err
}
