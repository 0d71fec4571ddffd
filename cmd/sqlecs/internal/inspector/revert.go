package inspector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/diff"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/undo"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A revert takes one entity back to a snapshot. The page sends it twice: without Confirm to learn what would change,
// and then with the digest of that answer.
type revert struct {
	Entity   world.Entity `json:"entity"`
	Snapshot string       `json:"snapshot"`
	Confirm  string       `json:"confirm"`
}

// A revertReport says what a revert changes.
type revertReport struct {
	changeList               // the first page of it
	Counts     []typeChanges `json:"counts"`
	// Digest stands for which rows are added, changed and removed. It leaves out their values, or a moving entity could
	// never be reverted.
	Digest string `json:"digest"`
	Undo   string `json:"undo,omitempty"` // the snapshot that was saved first
}

var errNotConfirmed = statusErrorf(http.StatusPreconditionFailed,
	"the world has changed, and the revert would now touch other rows than those shown; nothing was reverted")

func (in *Inspector) revertEntity(ctx context.Context, r revert) (any, error) {
	if r.Entity < 1 || r.Entity > value.MaxEntity {
		return nil, fault.New(fault.ErrNoEntity, "%d is no entity", r.Entity)
	}
	if r.Confirm == "" {
		report, err := in.commitIfConfirmed(ctx, r)
		if errors.Is(err, errNotConfirmed) {
			return report, nil
		}
		return nil, err
	}
	var report revertReport
	name, err := undo.SaveThen(ctx, in.world, func() (err error) {
		report, err = in.commitIfConfirmed(ctx, r)
		return err
	})
	report.Undo = name
	return report, err
}

// commitIfConfirmed reverts the entity. It rolls that back unless the request has the digest of what it changed.
func (in *Inspector) commitIfConfirmed(ctx context.Context, r revert) (report revertReport, err error) {
	err = in.world.Update(ctx, func(tx *world.Tx) (err error) {
		report, err = in.applyRevert(tx, r)
		if err == nil && r.Confirm != report.Digest {
			return errNotConfirmed
		}
		return err
	})
	return report, err
}

// applyRevert reverts the entity in a transaction that has not yet written anything, and reports what that changed.
func (in *Inspector) applyRevert(tx *world.Tx, r revert) (revertReport, error) {
	to, err := in.snapshots.get(tx, r.Snapshot)
	if err != nil {
		return revertReport{}, err
	}
	before, err := in.world.Snapshot(tx.Context())
	if err != nil {
		return revertReport{}, err
	}
	defer before.Close()
	// Try checks unique values, which would otherwise wait for a commit that a trial never reaches.
	err = tx.Try(func() error {
		tx.RevertEntities(to, []world.Entity{r.Entity})
		return nil
	})
	if err != nil {
		return revertReport{}, err
	}

	report := revertReport{changeList: newChangeList()}
	digest := sha256.New()
	report.Counts, err = countByType(func(count func(*diff.Change) error) error {
		return diff.Since(before, tx)(func(c *diff.Change) error {
			fmt.Fprintln(digest, c.Type().Name, c.Key(), c.Verb())
			if len(report.Rows) < pageSize {
				report.add(c)
			}
			return count(c)
		})
	})
	report.Digest = hex.EncodeToString(digest.Sum(nil))
	return report, err
}
