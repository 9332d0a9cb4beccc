package main

import (
	"fmt"
	"log"
	"time"
)

const unconfined = "off"

var mechanisms = []string{"landlock", "bubblewrap"}

func measureConfinement(b *bench) error {
	texts, err := b.readSamples()
	if err != nil {
		return err
	}
	small, err := b.newSampleWorkspace(texts)
	if err != nil {
		return err
	}
	large, err := b.goTree()
	if err != nil {
		return err
	}
	columns := append([]string{bare, unconfined}, mechanisms...)
	t := b.report.table("Confinement", "`echo` in", "Bare `sh -c`", "`sandbox = \"off\"`", "Landlock", "bubblewrap")
	for _, workspace := range []struct{ name, root string }{{"a small workspace", small.root}, {"Go's standard library", large}} {
		contenders, err := b.echoField(workspace.root)
		if err != nil {
			return err
		}
		times, err := b.pace.everyRound(2 * b.pace.rounds).race(contenders)
		if err != nil {
			return err
		}
		b.stopAll()
		t.addTimes(workspace.name, times, columns)
		for _, mechanism := range mechanisms {
			if took, ran := times[mechanism]; ran {
				added := took - times[unconfined]
				b.report.target(fmt.Sprintf("A command under %s, in %s", mechanism, workspace.name), took,
					"unconfined "+show(times[unconfined]), show(added)+" more", "under 10 ms more", added < 10*time.Millisecond)
			}
		}
	}
	return nil
}

// echoField runs one command bare, and through a sidecar for each confinement that works here.
func (b *bench) echoField(root string) (field, error) {
	at, err := b.newPlace(root)
	if err != nil {
		return nil, err
	}
	contenders := field{bare: func() (time.Duration, error) {
		output, took, err := timeCommand(b.command(at, "sh", "-c", sumCommand))
		if err != nil {
			return 0, err
		}
		return took, mustSay(string(output), sumOutput)
	}}
	for setting, inForce := range map[string]string{unconfined: "none", mechanisms[0]: mechanisms[0], mechanisms[1]: mechanisms[1]} {
		s, err := b.newSidecar(root, object{"auto_approve": "all", "sandbox": setting})
		if err != nil {
			return nil, err
		}
		status, err := s.status()
		if err != nil {
			return nil, err
		}
		if status.Sandbox != inForce {
			log.Printf("%s does not work here, so it is left out", setting)
			continue
		}
		echo := toolCase{says: []string{"stdout=" + sumOutput, "sandbox=" + inForce}}
		contenders[setting] = echo.trial(route{s.place, asText(s.callTool)}, request{"run_command", object{"command": sumCommand}})
	}
	return contenders, nil
}
