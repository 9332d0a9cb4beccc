//go:build unix

package mcptest

import (
	"os"
	"os/exec"
	"testing"

	"stet/cmd/stet/stettest"
)

func TestOfficialTypeScriptClients(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("node_modules/@modelcontextprotocol/sdk"); err != nil {
		t.Fatal("run `npm ci` in cmd/stet/mcptest first")
	}
	node := exec.Command("node", "--test", "--test-reporter=spec", "--test-timeout=120000", "client.test.js")
	node.Env = append(os.Environ(), "STET_BINARY="+stettest.Binary)
	output, err := node.CombinedOutput()
	t.Log(string(output))
	stettest.Must(t, err)
}
