// Command stet-bench times the built stet and its peers side by side, through
// their real interfaces, and prints the figures as Markdown. No figure comes
// from an answer that was not checked. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type section struct {
	name string
	run  func(*bench) error
}

const kernelSection = "search-kernel"

var sections = []section{
	{"startup", measureStartup},
	{"tools", measureTools},
	{"commits", measureCommits},
	{"confinement", measureConfinement},
	{"search-go", measureSearchOnGo},
	{kernelSection, measureSearchOnKernel},
	{"scaling", measureScaling},
}

type options struct {
	stet, tools, kernel, scalingDir, page string
	only                                  []string
	seed                                  uint64
	full, verbose                         bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("stet-bench: ")
	chosen, err := parseFlags()
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	if err := run(chosen); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (chosen options, err error) {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the `sections` to run")
	flag.StringVar(&chosen.stet, "stet", "bin/stet", "the `binary` to measure")
	flag.StringVar(&chosen.tools, "tools", ".tools", "the `directory` that setup.sh filled")
	flag.StringVar(&chosen.kernel, "kernel", "", "the Linux source `directory`; without it search-kernel is left out")
	flag.StringVar(&chosen.scalingDir, "scaling-dir", "", "the `directory` in which scaling makes its trees (default: TMPDIR)")
	flag.StringVar(&chosen.page, "write", "", "replace the results in this Markdown `page`")
	flag.Uint64Var(&chosen.seed, "seed", 1, "the `number` that the queries are drawn with")
	flag.BoolVar(&chosen.full, "full", false, "take more queries and samples, and scale up to 800,000 files")
	flag.BoolVar(&chosen.verbose, "v", false, "log each query with its times")
	flag.Parse()
	if flag.NArg() > 0 {
		return chosen, fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	}
	chosen.only = strings.Split(*only, ",")
	for _, name := range chosen.only {
		if !slices.Contains(names, name) {
			return chosen, fmt.Errorf("there is no section %q, only %s", name, strings.Join(names, ", "))
		}
	}
	if chosen.kernel == "" && slices.Contains(chosen.only, kernelSection) {
		log.Printf("%s is left out: it needs -kernel DIR", kernelSection)
		chosen.only = slices.DeleteFunc(chosen.only, func(name string) bool { return name == kernelSection })
	}
	if chosen.page != "" {
		_, _, err = aroundResults(chosen.page)
	}
	return chosen, err
}

func run(chosen options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(ctx, chosen)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	conditions, err := b.describeConditions()
	if err != nil {
		return err
	}

	var failures []error
	var leftOut []string
	for _, s := range sections {
		if !slices.Contains(chosen.only, s.name) {
			leftOut = append(leftOut, s.name)
			continue
		}
		start := time.Now()
		err := s.run(b)
		b.stopAll()
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
		log.Printf("%s took %.0f s", s.name, time.Since(start).Seconds())
	}

	if leftOut != nil {
		conditions += fmt.Sprintf("Left out, with their targets: %s.\n", strings.Join(leftOut, ", "))
	}
	results := conditions + b.report.markdown()
	fmt.Print(results)
	if len(failures) > 0 || chosen.page == "" {
		return errors.Join(failures...)
	}
	return rewriteResults(chosen.page, results)
}
