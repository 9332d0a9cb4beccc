package main

import "time"

// resident is a server that has just started.
type resident struct {
	*process
	// use gives it some work, so that its idle memory is that of a server in use.
	use func() error
}

func measureStartup(b *bench) error {
	texts, err := b.readSamples()
	if err != nil {
		return err
	}
	at, err := b.newSampleWorkspace(texts, numbered(narrowDir, narrowDirFiles, texts.small))
	if err != nil {
		return err
	}
	overMCP := func(start func(place) (mcpServer, error), readTool string) func() (resident, error) {
		return func() (resident, error) {
			server, err := start(at)
			return resident{server.process, func() error {
				_, _, err := server.ask(readTool, object{"path": at.path(smallFile)})
				return err
			}}, err
		}
	}
	const serve, mcp = "`stet serve`, index built", "`stet mcp`, alone"
	starters := map[string]func() (resident, error){
		mcp:       overMCP(b.startStetMCP, "read_file"),
		reference: overMCP(b.startReference, "read_text_file"),
		serve: func() (resident, error) {
			s, err := b.startSidecar(at, nil)
			if err != nil {
				return resident{}, err
			}
			return resident{s.process, func() error {
				if _, err := s.buildIndex(); err != nil {
					return err
				}
				_, err := s.callTool("read_file", object{"path": smallFile}, nil)
				return err
			}}, nil
		},
	}

	contenders, idle := field{}, map[string]megabytes{}
	for name, start := range starters {
		contenders[name] = func() (time.Duration, error) {
			server, err := start()
			if err != nil {
				return 0, err
			}
			server.stop()
			return server.startup, nil
		}
		if idle[name], err = b.idleMemory(start); err != nil {
			return err
		}
	}
	times, err := b.pace.everyRound(2 * b.pace.rounds).race(contenders)
	if err != nil {
		return err
	}

	t := b.report.table("Start-up", "Program", "Start to the `initialize` reply", "Idle memory")
	for _, name := range []string{serve, mcp, reference} {
		t.add(name, times[name], idle[name])
	}
	b.report.wantFaster("Start to the `initialize` reply", times[serve], reference, times[reference], 10)
	b.report.wantMemoryUnder("Idle memory, small workspace", idle[serve], reference, idle[reference], 25)
	return nil
}

func (b *bench) idleMemory(start func() (resident, error)) (megabytes, error) {
	server, err := start()
	if err != nil {
		return 0, err
	}
	defer server.stop()
	if err := server.use(); err != nil {
		return 0, err
	}
	b.waitUntil(time.Now().Add(500 * time.Millisecond))
	return server.memory(memoryNow)
}
