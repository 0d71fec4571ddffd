package main

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
)

const defaultAddr = "127.0.0.1:7327"

type server struct {
	addr  string
	write bool
}

func serveCommand() *cobra.Command {
	c := &server{}
	cmd := &cobra.Command{
		Use:   "serve WORLD",
		Short: "Inspect a world in a browser, while it runs",
		Example: `  sqlecs serve w.db
  sqlecs serve w.db --write --addr 127.0.0.1:0`,
		Args: operands,
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.addr, "addr", "",
		"listen on `HOST:PORT`; off loopback the URL has a token (default "+defaultAddr+", or else a free port)")
	cmd.Flags().BoolVar(&c.write, "write", false, "let fields be edited, snapshots be saved and entities be reverted")
	return cmd
}

func (c *server) run(cmd *cobra.Command, args []string) error {
	_, port, _ := net.SplitHostPort(cmp.Or(c.addr, defaultAddr))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return usagef("--addr %s is not a host and a port, such as %s", fault.Brief(c.addr), defaultAddr)
	}
	how := reading
	if c.write {
		how = writing
	}
	return withWorld(cmd.Context(), args[0], how, func(w *world.World) error {
		l, err := c.listen()
		if err != nil {
			return fmt.Errorf("%w; choose another --addr, where port 0 is any free one", err)
		}
		defer l.Close()
		bound := l.Addr().(*net.TCPAddr)
		in, err := inspector.New(w, bound, inspector.Options{Path: args[0], Addr: c.addr, Write: c.write})
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), in.URL()); err != nil {
			return err
		}
		if !bound.IP.IsLoopback() {
			notef(cmd, "Other machines can connect. The URL is the only key, and it travels unencrypted.")
		}
		notef(cmd, "Open that URL to inspect %s. Ctrl-C stops.", args[0])
		return in.Serve(cmd.Context(), l)
	})
}

// listen prefers a fixed port, so that an open page survives a restart, but lets a second inspector start too.
func (c *server) listen() (net.Listener, error) {
	l, err := net.Listen("tcp", cmp.Or(c.addr, defaultAddr))
	if err != nil && c.addr == "" {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return l, err
}
