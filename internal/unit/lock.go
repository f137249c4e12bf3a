package unit

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/workdir"
)

// heldLocksVariable lists, for the programs that we start, the units whose lock we hold while we wait for them.
const heldLocksVariable = "TG_CTX_HELD_LOCKS"

// lock waits for the unit's turn at fetching, generating and init. A Terragrunt that a hook of those steps has started
// in the same unit has that turn already, and would otherwise wait for ever.
func (u *Unit) lock(ctx context.Context) (unlock func(), err error) {
	if slices.Contains(filepath.SplitList(u.session.Env[heldLocksVariable]), digest([]byte(u.place.lock))) {
		return func() {}, nil
	}
	return workdir.Lock(ctx, u.place.lock)
}

func (u *Unit) locked(ctx context.Context, action func() error) error {
	unlock, err := u.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return action()
}

// heldLock returns the variable that tells a hook of the lock.
func (u *Unit) heldLock() map[string]string {
	return map[string]string{heldLocksVariable: digest([]byte(u.place.lock)) + string(filepath.ListSeparator) + u.session.Env[heldLocksVariable]}
}
