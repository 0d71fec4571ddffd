package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

type historian struct {
	output
	resource string
}

func historyCommand() *cobra.Command {
	c := &historian{}
	cmd := &cobra.Command{
		Use:   "history WORLD [ENTITY]",
		Short: "List the snapshots, or print an entity or a resource at each of them",
		Example: `  sqlecs history w.db
  sqlecs history w.db albatross
  sqlecs history w.db --resource clock --format csv`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles),
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.resource, "resource", "", "print the resource `NAME` at each snapshot and now")
	_ = cmd.RegisterFlagCompletionFunc("resource", completeResource) // the flag is known, and has no completion yet
	outputVar(cmd, &c.output, "how to print it", "table", "csv", "jsonl")
	return cmd
}

func (c *historian) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	ofResource := cmd.Flags().Changed("resource")
	ofEntity := len(args) == 2
	if ofResource && ofEntity {
		return usagef("give an ENTITY or --resource, not both")
	}
	var timeline render.Timeline
	err := withWorld(ctx, args[0], reading, func(w *world.World) error {
		switch {
		case ofEntity:
			return followEntity(ctx, w, args[1], &timeline)
		case ofResource:
			return eachMoment(ctx, w, func(tx *world.Tx, at history.Info) error {
				return timeline.AddResource(tx, at, c.resource)
			})
		}
		return w.View(ctx, timeline.AddSnapshots)
	})
	if err != nil {
		return err
	}
	return c.printGrid(cmd, timeline.Grid())
}

// followEntity adds an entity at each moment to a timeline.
func followEntity(ctx context.Context, w *world.World, text string, timeline *render.Timeline) error {
	id, err := findLatest(ctx, w, text)
	if err != nil {
		return err
	}
	everAlive := false
	err = eachMoment(ctx, w, func(tx *world.Tx, at history.Info) error {
		everAlive = everAlive || tx.Alive(id)
		return timeline.AddEntity(tx, at, id)
	})
	if err == nil && !everAlive {
		return fault.New(fault.ErrNoEntity, "there is no entity %d, now or in any snapshot", id)
	}
	return err
}

// findLatest reads an ENTITY. A name stands for the entity that has it now, or else in the newest snapshot that knows it.
func findLatest(ctx context.Context, w *world.World, text string) (store.Entity, error) {
	var id store.Entity
	find := func(tx *world.Tx) (err error) {
		id, err = operand.Entity((*store.Tx)(tx), text)
		return err
	}
	errNow := w.View(ctx, find)
	if !errors.Is(errNow, store.ErrNoEntity) {
		return id, errNow
	}
	list, err := listSnapshots(ctx, w)
	if err != nil {
		return 0, err
	}
	for _, info := range slices.Backward(list) {
		err := viewMoment(ctx, w, moment(info.Name), find)
		if err == nil {
			return id, nil
		}
		if !errors.Is(err, store.ErrNoEntity) && !isDropped(ctx, w, info) {
			return 0, err
		}
	}
	return 0, errNow
}

// eachMoment calls visit with each snapshot, oldest first, and then with the present, which it calls "now".
// It skips a snapshot that a running program drops meanwhile.
func eachMoment(ctx context.Context, w *world.World, visit func(*world.Tx, history.Info) error) error {
	list, err := listSnapshots(ctx, w)
	if err != nil {
		return err
	}
	for _, info := range list {
		err := viewMoment(ctx, w, moment(info.Name), func(tx *world.Tx) error { return visit(tx, info) })
		if err != nil && !isDropped(ctx, w, info) {
			return err
		}
	}
	return w.View(ctx, func(tx *world.Tx) error { return visit(tx, history.Info{Name: presentName, Time: time.Now()}) })
}

func isDropped(ctx context.Context, w *world.World, snapshot history.Info) bool {
	list, err := listSnapshots(ctx, w)
	return err == nil && !slices.ContainsFunc(list, func(info history.Info) bool { return info.ID == snapshot.ID })
}
