// Package receipt records beside a state what it was applied from, and tells by that whether a unit has changed.
package receipt

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

const formatVersion = 1

// Settings are the user's choices for skipping.
type Settings struct {
	// On has an apply write a receipt, and plan and apply skip a unit that matches its own.
	On bool
	// OnlyWrite skips nothing.
	OnlyWrite bool
	// DespiteHooks also skips units with hooks.
	DespiteHooks bool
	// MaxAge, unless 0, is the age from which a receipt no longer counts.
	MaxAge time.Duration
}

// Receipt says what a state was applied from. It holds names, and values only as salted digests.
type Receipt struct {
	FormatVersion int       `json:"format_version"`
	Time          time.Time `json:"time"`
	// Salt is random, and so also identifies the receipt.
	Salt salt `json:"salt"`
	// State is the digest of the state as it is stored.
	State   string           `json:"state"`
	Entries manifest.Entries `json:"entries"`
	// Lock is the digest of the providers' versions after init.
	Lock string `json:"lock"`
	// Ephemeral names the variables that Entries leaves out.
	Ephemeral []string `json:"ephemeral,omitempty"`
	// Outputs names those of the module. One that the state lacks is null.
	Outputs []string `json:"outputs,omitempty"`
	// NeverSkipped says why an apply of the same manifest may still change something, or is "".
	NeverSkipped string `json:"never_skipped,omitempty"`
}

// salt keys the digests of one receipt or plan.
type salt string

func (s salt) of(content []byte) string {
	const size = 18 // This keeps receipts small, and collisions out of reach.
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write(content)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:size])
}

func (s salt) ofEach(entries manifest.Entries) manifest.Entries {
	salted := make(manifest.Entries, len(entries))
	for name, sum := range entries {
		salted[name] = s.of([]byte(name + "\x00" + sum))
	}
	return salted
}

// seal returns the salt with one digest of all entries.
func (s salt) seal(entries manifest.Entries) string {
	var all []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		all = fmt.Appendf(all, "%q %q\n", name, entries[name])
	}
	return string(s) + ":" + s.of(all)
}

// Configured returns salted digests of what a loaded unit's extra_arguments give a plan, less the ephemeral variables.
func (r *Receipt) Configured(u *load.Unit) (manifest.Entries, error) {
	entries, err := manifest.Configured(u, "plan")
	return r.Salt.ofEach(entries.Without(r.Ephemeral)), err
}

func read(ctx context.Context, store unitstate.Store) (*Receipt, error) {
	text, err := store.ReadReceipt(ctx, store.Workspace)
	if err != nil {
		return nil, err
	}
	var receipt Receipt
	// A field of the wrong type does not stop the decoding, so a newer format still tells its version.
	err = json.Unmarshal(text, &receipt)
	switch {
	case receipt.FormatVersion > formatVersion:
		return nil, fmt.Errorf("it has format version %d, and this terragrunt reads up to %d",
			receipt.FormatVersion, formatVersion)
	case err != nil || receipt.FormatVersion < 1 || receipt.Salt == "":
		return nil, errors.New("it is damaged")
	}
	return &receipt, nil
}

// AppliedOutputs returns the outputs that a state was applied with, null or not, as far as its receipt tells.
func AppliedOutputs(ctx context.Context, store unitstate.Store, state []byte) []string {
	if receipt, err := read(ctx, store); err == nil && receipt.State == receipt.Salt.of(state) {
		return receipt.Outputs
	}
	return nil
}
