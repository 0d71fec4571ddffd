package inspector_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

// oddities adds to the harbor a value of every type that a browser could get wrong.
const oddities = `{"component":"odd","fields":[{"name":"big","type":"int64"},{"name":"huge","type":"uint64"},` +
	`{"name":"small","type":"int8"},{"name":"real","type":"float64"},{"name":"text","type":"string","unique":true},` +
	`{"name":"maybe","type":"string","null":true},{"name":"owner","type":"entity"},{"name":"crew","type":"entities"},` +
	`{"name":"data","type":"json"},{"name":"at","type":"time"},{"name":"raw","type":"bytes"},{"name":"on","type":"bool"}]}
{"entity":9007199254740991,"name":"<img src=x onerror=alert(1)>","components":{"odd":{"big":-9223372036854775807,` +
	`"huge":18446744073709551615,"real":"NaN","text":"<script>alert(1)</script>","owner":1,"crew":[13,14],` +
	`"data":{"n":9007199254740993},"at":"2030-01-02T03:04:05.000000006Z","raw":"AP8="}}}
{"entity":40,"components":{"odd":{"text":"line\r\nend"}}}
`

const oddID = "9007199254740991"

// crowd returns n entities, from 101 on, each with a position and the lighthouse for its parent.
func crowd(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `{"entity":%d,"components":{"position":{"x":%d,"y":1}},"relations":{"child_of":[{"to":4}]}}`+"\n",
			101+i, i)
	}
	return b.String()
}

// endless has no rows on a crowd of hundreds, and would take hours to find that out.
const endless = "position(0), position(1), position(2), position(3), position(4), " +
	"position(0).y = 7 | position(1).y = 7 | position(2).y = 7 | position(3).y = 7 | position(4).y = 7"

// A site is an inspector on loopback, and the file that it shows.
type site struct {
	*testing.T
	*httptest.Server
	path    string
	started chan struct{} // has a value once rows have been asked for, or a write has come
	running sync.RWMutex  // held by each such request
	down    atomic.Bool   // the server hangs up on everyone
}

func harbor(t *testing.T, extra string) (path string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "harbor.jsonl"))
	testkit.Must(t, err)
	path = filepath.Join(t.TempDir(), "harbor.db")
	w, err := store.Open(t.Context(), path, nil)
	testkit.Must(t, err)
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		_, err := jsonl.Import(tx, strings.NewReader(string(text)+extra))
		return err
	}))
	testkit.Must(t, w.Close())
	return path
}

func inspect(t *testing.T, bound net.Addr, options inspector.Options) *inspector.Inspector {
	t.Helper()
	w, err := world.Open(t.Context(), options.Path, nil, world.Options{ReadOnly: !options.Write})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	in, err := inspector.New(w, bound.(*net.TCPAddr), options)
	testkit.Must(t, err)
	return in
}

const (
	readOnly = false
	editable = true
)

func serve(t *testing.T, write bool, extra string) *site {
	t.Helper()
	return serveFile(t, write, harbor(t, extra))
}

func serveFile(t *testing.T, write bool, path string) *site {
	t.Helper()
	s := &site{T: t, Server: httptest.NewUnstartedServer(nil), path: path, started: make(chan struct{}, 1)}
	in := inspect(t, s.Listener.Addr(), inspector.Options{Path: s.path, Write: write})
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Path == "/api/rows" || r.Method == http.MethodPut {
			s.running.RLock()
			defer s.running.RUnlock()
			select {
			case s.started <- struct{}{}:
			default:
			}
		}
		in.ServeHTTP(w, r)
	})
	s.Start()
	t.Cleanup(s.Close)
	return s
}

// holdWrites waits for the writes and the requests for rows to end, and keeps new ones waiting while f runs.
func (s *site) holdWrites(f func()) {
	s.running.Lock()
	defer s.running.Unlock()
	f()
}

// idle waits for the writes and the requests for rows to end.
func (s *site) idle() { s.holdWrites(func() {}) }

// program opens the file as a game would, beside the inspector.
func (s *site) program(options ...store.Option) func(func(*store.Tx)) {
	w, err := store.Open(s.Context(), s.path, nil, options...)
	testkit.Must(s, err)
	s.Cleanup(func() { testkit.Must(s, w.Close()) })
	return func(f func(*store.Tx)) {
		s.Helper()
		testkit.Must(s, w.Update(s.Context(), func(tx *store.Tx) error { f(tx); return nil }))
	}
}

// shell runs SQL in the sqlite3 shell, and fails unless it prints what is wanted.
func (s *site) shell(sql, want string) {
	s.Helper()
	if got := testkit.Shell(s, s.path, sql); got != want {
		s.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

// lock has the sqlite3 shell take the write lock.
func (s *site) lock() (unlock func()) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), testkit.Program(s, "sqlite3"), "-bail", "-cmd", ".timeout 5000", s.path)
	stdin, err := cmd.StdinPipe()
	testkit.Must(s, err)
	stdout, err := cmd.StdoutPipe()
	testkit.Must(s, err)
	testkit.Must(s, cmd.Start())
	_, err = io.WriteString(stdin, "BEGIN IMMEDIATE; SELECT 1;\n")
	testkit.Must(s, err)
	_, err = stdout.Read(make([]byte, 2))
	testkit.Must(s, err)
	return func() {
		s.Helper()
		_, err := io.WriteString(stdin, "COMMIT;\n")
		testkit.Must(s, errors.Join(err, stdin.Close(), cmd.Wait()))
	}
}

// withPast gives the harbor three snapshots. On monday it is as imported. By tuesday the albatross (6) has been hit and
// has sailed to the south pier, and the puffin (10) has sunk. By wednesday the skua has come. Since then the albatross
// has been hit again. The clock follows.
func (s *site) withPast() *site {
	program := s.program()
	program(func(tx *store.Tx) { tx.SaveSnapshot("monday") })
	day := func(n, hp int, change func(*store.Tx)) {
		program(func(tx *store.Tx) {
			tx.Resource("clock").Set(tx, store.Record{"day": n, "tide": "rising"})
			tx.Component("health").Set(tx, 6, store.Record{"hp": hp})
			change(tx)
		})
	}
	day(13, 120, func(tx *store.Tx) {
		relations.Lookup(tx, "child_of").Set(tx, 6, 3, nil)
		tx.Component("position").Set(tx, 6, store.Record{"x": 99, "y": 5})
		tx.Despawn(10)
		tx.SaveSnapshot("tuesday")
	})
	day(14, 120, func(tx *store.Tx) {
		tx.SetName(tx.Spawn(tx.Component("position").Of(nil)), "skua")
		tx.SaveSnapshot("wednesday")
	})
	day(15, 77, func(*store.Tx) {})
	return s
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends a request. Headers are pairs of name and value.
func ask(t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testkit.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (s *site) get(route string, headers ...string) reply {
	s.Helper()
	return ask(s.T, http.MethodGet, s.URL+"/api/"+strings.ReplaceAll(route, " ", "%20"), "", headers...)
}

func (s *site) put(edit string) reply {
	s.Helper()
	return s.write("field", edit)
}

func (s *site) write(route, body string) reply {
	s.Helper()
	return ask(s.T, http.MethodPut, s.URL+"/api/"+route, body, "Origin", s.URL, "Content-Type", "application/json")
}

func (r reply) want(t *testing.T, status int, parts ...string) {
	t.Helper()
	if r.status != status {
		t.Errorf("status %d, want %d: %.500s", r.status, status, r.body)
	}
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			t.Errorf("%s is not in %.2000s", part, r.body)
		}
	}
}

func decode[T any](t *testing.T, r reply) (answer T) {
	t.Helper()
	r.want(t, http.StatusOK)
	testkit.Must(t, json.Unmarshal([]byte(r.body), &answer))
	return answer
}
