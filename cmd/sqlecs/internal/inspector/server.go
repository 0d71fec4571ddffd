// Package inspector serves a page that shows a world, and follows it as other processes write. [New] returns an
// [Inspector], which is the HTTP handler, and lists the routes. Every request first passes the checks in guard.go.
//
// The page, in static, is plain ES modules. It polls for what is on screen. Each response comes from one View and has
// the file's version as its ETag, so polling a world that has not changed costs almost nothing. Values travel as text,
// since a number in JavaScript cannot hold 64 bits.
//
// A route that reads takes the parameter "at", the name of a stored snapshot, and then answers as of that snapshot.
package inspector

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"sync"
	"time"

	"github.com/sqlecs/sqlecs/internal/world"
)

//go:embed static/*.html static/*.css static/*.js static/*.svg
var static embed.FS

// Options say how a world is served.
type Options struct {
	Path  string // of the world's file
	Addr  string // as the user gave it, since a host's name in it is one that browsers will send
	Write bool   // fields may be edited, snapshots saved and entities reverted
}

// An Inspector is the HTTP handler for one world.
type Inspector struct {
	world     *world.World
	options   Options
	file      os.FileInfo
	run       string // tells this process's ETags from those of an earlier one
	guard     guard
	routes    *http.ServeMux
	snapshots *snapshotCache
}

// New returns the inspector of an open world, for a listener that is bound to the given address.
func New(w *world.World, bound *net.TCPAddr, options Options) (*Inspector, error) {
	file, err := os.Stat(options.Path)
	if err != nil {
		return nil, err
	}
	in := &Inspector{
		world:     w,
		options:   options,
		file:      file,
		run:       rand.Text(),
		guard:     newGuard(bound, options.Addr),
		routes:    http.NewServeMux(),
		snapshots: &snapshotCache{world: w, open: map[snapshotKey]*world.Snapshot{}},
	}
	in.routes.HandleFunc("GET /{$}", serveStatic)
	in.routes.HandleFunc("GET /{file}", serveStatic)
	in.routes.Handle("GET /api/world", view(in, in.readSummary))
	in.routes.Handle("GET /api/resources", view(in, readResources))
	in.routes.Handle("GET /api/rows", view(in, readRows))
	in.routes.Handle("GET /api/count", view(in, countRows))
	in.routes.Handle("GET /api/entity", view(in, readEntity))
	in.routes.Handle("GET /api/edges", view(in, readEdges))
	in.routes.Handle("GET /api/plot", view(in, readPlot))
	in.routes.Handle("GET /api/colour", view(in, suggestColour))
	in.routes.Handle("GET /api/names", view(in, readNames))
	in.routes.Handle("GET /api/snapshots", view(in, in.readSnapshots))
	in.routes.Handle("GET /api/series", view(in, in.readSeries))
	in.routes.Handle("GET /api/diff", view(in, in.countChanges))
	in.routes.Handle("GET /api/changes", view(in, in.readChanges))
	in.routes.Handle("PUT /api/field", write(in, in.editField))
	in.routes.Handle("PUT /api/snapshot", write(in, in.saveSnapshot))
	in.routes.Handle("PUT /api/revert", write(in, in.revertEntity))
	return in, nil
}

// URL returns the address of the page, with the token if one is needed.
func (in *Inspector) URL() string { return in.guard.url() }

// ServeHTTP answers a request that the guard admits.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in.guard.serve(w, r, in.routes)
}

// Serve answers requests until ctx ends. It then cancels those that are running, and waits for them.
func (in *Inspector) Serve(ctx context.Context, l net.Listener) error {
	var connections sync.WaitGroup
	server := &http.Server{
		Handler:           in,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed:
				connections.Done()
			}
		},
	}
	// Shutdown would wait for seconds on the spare connections that a browser opens.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(l)
	_ = server.Close() // Serve has closed the listener, which is all that can fail
	connections.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("serve: %w", err)
}

// mediaTypes is used instead of the system's table, which may give a script a type that browsers refuse to run.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	if name == "" {
		name = "index.html"
	}
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(content) // it fails only if the browser has gone
}
