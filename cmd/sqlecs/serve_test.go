package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestServePrintsItsURLAndEndsOnCtrlC(t *testing.T) {
	d := newHarbor(t)
	for _, write := range []string{"false", "true"} {
		cmd := exec.CommandContext(t.Context(), "sqlecs", "serve", "w.db", "--addr", "127.0.0.1:0", "--write="+write)
		stdout, err := cmd.StdoutPipe()
		testkit.Must(t, err)
		testkit.Must(t, cmd.Start())
		line, err := bufio.NewReader(stdout).ReadString('\n')
		testkit.Must(t, err)
		url := strings.TrimSpace(line)

		response, err := http.Get(url + "api/world")
		testkit.Must(t, err)
		body, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		testkit.Must(t, response.Body.Close())
		if want := `"write":` + write + `,"entities":30`; !strings.Contains(string(body), want) {
			t.Errorf("%s is not in %s", want, body)
		}
		d.expect(exitFailure, "choose another --addr", "serve w.db --addr "+response.Request.URL.Host)

		testkit.Must(t, cmd.Process.Signal(os.Interrupt))
		testkit.Must(t, cmd.Wait())
		d.expectFiles("testdata w.db")
	}
}

func TestServeRefuses(t *testing.T) {
	d := newHarbor(t)
	d.expect(exitUsage, "is not a host and a port", "serve w.db --addr 8080")
	d.expect(exitUsage, "is not a host and a port", "serve w.db --addr 127.0.0.1:70000")
	d.expect(exitFailure, "missing.db", "serve missing.db --write --addr 127.0.0.1:0")
	d.expectFiles("testdata w.db")
}
