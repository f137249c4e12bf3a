// Package claims records which units of a run use which state, plan file and data folder, and finds those that share
// one.
package claims

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
)

// Register holds the claims of one run. Its zero value is empty, and it is safe for concurrent use.
type Register struct {
	mu sync.Mutex
	// states has the claim of each unit, by owner.
	states map[string]State
	// paths has the unit folder that uses each file or folder.
	paths map[string]string
	// apart has the configuration files that SetApart was given.
	apart map[string]bool
}

// State is a unit's claim to a state.
type State struct {
	Location string
	// Dir and File are the unit's folder and configuration. Owner is its folder in the work tree, which it shares with
	// its copies in checkouts.
	Dir, File, Owner string
	// Runs is false for a unit that is only read.
	Runs bool
	// Content is the digest of the local state with resources that the unit starts a run with, or "".
	Content string
	// Settle, if not nil, says that the location is in doubt. It takes a closer look, and returns "" if that shows
	// nothing. It is called only for a location that two units claim.
	Settle func() string
}

// SetApart says that a configuration file is another unit than the one whose folder it lies in.
func (r *Register) SetApart(file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.apart == nil {
		r.apart = map[string]bool{}
	}
	r.apart[file] = true
}

// ClaimState notes which state a unit uses, in the place of what was noted before.
func (r *Register) ClaimState(claim State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.apart[claim.File] {
		claim.Owner, claim.Dir = claim.File, claim.File
	}
	if r.states == nil {
		r.states = map[string]State{}
	}
	claim.Runs = claim.Runs || r.states[claim.Owner].Runs
	r.states[claim.Owner] = claim
}

// settled returns the claims, after a closer look at those that are in doubt and share their location.
func (r *Register) settled() []State {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.states))
	r.mu.Unlock()
	claimants := map[string]int{}
	for _, claim := range all {
		claimants[claim.Location]++
	}
	for i, claim := range all {
		if claim.Settle != nil && claimants[claim.Location] > 1 {
			all[i].Location = claim.Settle()
		}
	}
	return slices.DeleteFunc(all, func(claim State) bool { return claim.Location == "" })
}

// SharedStates returns an error that names up to ten pairs of units which have claimed one state, or nil.
func (r *Register) SharedStates() error {
	first, firstWith := map[string]State{}, map[string]State{}
	var shared []error
	for _, claim := range r.settled() {
		if other, taken := firstWith[claim.Content]; !taken && claim.Content != "" {
			firstWith[claim.Content] = claim
		} else if taken && other.Location != claim.Location && !fsread.IsSame(claim.Dir, other.Dir) {
			shared = append(shared, fmt.Errorf("%s and %s have copies of one local state, as when their source has one",
				min(claim.Dir, other.Dir), max(claim.Dir, other.Dir)))
		}
		other, taken := first[claim.Location]
		if !taken {
			first[claim.Location] = claim
		} else if claim.Runs && other.Runs || !fsread.IsSame(claim.Dir, other.Dir) {
			shared = append(shared, fmt.Errorf("%s and %s have one state, %s",
				min(claim.Dir, other.Dir), max(claim.Dir, other.Dir), claim.Location))
		}
	}
	slices.SortFunc(shared, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errors.Join(shared[:min(len(shared), 10)]...)
}

// ClaimPath notes that a unit writes to a file or folder. It returns the folder of another unit that does, or "".
func (r *Register) ClaimPath(unitDir, path string) (other string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if other = r.paths[path]; other != "" && other != unitDir && !fsread.IsSame(other, unitDir) {
		return other
	}
	if r.paths == nil {
		r.paths = map[string]string{}
	}
	r.paths[path] = unitDir
	return ""
}
