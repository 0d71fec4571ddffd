package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// maxQueryBytes bounds a query on standard input. It is well above the parser's limit, so that the error for a long
// query comes from the parser.
const maxQueryBytes = 1 << 20

// A selection is a QUERY operand with the flags that narrow it.
type selection struct {
	pins  []string
	since int64
}

// A pin is one --pin flag.
type pin struct {
	target int
	entity string
}

func (s *selection) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.pins, "pin", nil, "fix a target to one entity, as `TARGET=ENTITY`; may be repeated")
	cmd.Flags().Int64Var(&s.since, "since", 0, "the `TICK` after which added and changed look; see info")
}

// withQuery returns a function to run in a transaction, which parses the query and calls f with it. Mistakes that can
// be found without a world are reported at once.
func (s *selection) withQuery(
	cmd *cobra.Command, text string, f func(*store.Tx, query.Query) error,
) (func(*store.Tx) error, error) {
	pins, err := s.parseFlags()
	if err == nil {
		text, err = readQuery(cmd, text)
	}
	return func(tx *store.Tx) error {
		q, err := operand.Query(tx, text)
		if err != nil {
			return err
		}
		for _, p := range pins {
			e, err := operand.Entity(tx, p.entity)
			if err != nil {
				return fmt.Errorf("--pin: %w", err)
			}
			q = q.Pin(p.target, e)
		}
		return f(tx, q.Since(store.Tick(s.since)))
	}, err
}

// parseFlags checks --since and parses each --pin.
func (s *selection) parseFlags() (pins []pin, err error) {
	if s.since < 0 {
		return nil, usagef("--since takes a tick, which is 0 or more")
	}
	for _, text := range s.pins {
		number, entity, _ := strings.Cut(text, "=")
		target, err := strconv.Atoi(number)
		if err != nil || entity == "" {
			return nil, usagef("--pin takes TARGET=ENTITY, as in 0=@harbor, not %s", fault.Brief(text))
		}
		if slices.ContainsFunc(pins, func(p pin) bool { return p.target == target }) {
			return nil, usagef("--pin fixes target %d twice; a target can be only one entity", target)
		}
		pins = append(pins, pin{target, entity})
	}
	return pins, nil
}

// readQuery returns the text of a QUERY, which for - is standard input.
func readQuery(cmd *cobra.Command, text string) (string, error) {
	if text != "-" {
		return text, nil
	}
	return await(cmd.Context(), func() (string, error) {
		read, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxQueryBytes))
		return strings.TrimRight(string(read), "\r\n"), err
	})
}
