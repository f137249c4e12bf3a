package claims

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharedStates(t *testing.T) {
	claim := func(dir, location string) State {
		return State{Dir: dir, File: dir + "/terragrunt.hcl", Owner: dir, Location: location, Runs: true}
	}
	with := func(claim State, change func(*State)) State {
		change(&claim)
		return claim
	}
	settlesAt := func(location string) func(*State) {
		return func(s *State) { s.Settle = func() string { return location } }
	}
	hasContent := func(s *State) { s.Content = "same" }
	for name, c := range map[string]struct {
		claims []State
		want   string
	}{
		"own states":           {[]State{claim("a", "1"), claim("b", "2")}, ""},
		"one state":            {[]State{claim("b", "1"), claim("a", "1")}, "a and b have one state, 1"},
		"a later claim counts": {[]State{claim("a", "1"), claim("b", "1"), claim("b", "2")}, ""},
		"a copy in a checkout": {[]State{claim("a", "1"), with(claim("tmp/a", "1"), func(s *State) { s.Owner = "a" })}, ""},
		"a doubt that clears":  {[]State{claim("a", "1"), with(claim("b", "1"), settlesAt(""))}, ""},
		"a doubt that holds": {
			[]State{claim("a", "1"), with(claim("b", "1"), settlesAt("1"))}, "a and b have one state, 1",
		},
		"copies of a local state": {
			[]State{with(claim("a", "1"), hasContent), with(claim("b", "2"), hasContent)},
			"a and b have copies of one local state, as when their source has one",
		},
	} {
		var register Register
		for _, claim := range c.claims {
			register.ClaimState(claim)
		}
		if c.want == "" {
			assert.NoError(t, register.SharedStates(), name)
		} else {
			assert.EqualError(t, register.SharedStates(), c.want, name)
		}
	}
}

func TestAPathIsOneUnits(t *testing.T) {
	var register Register
	assert.Empty(t, register.ClaimPath("a", "plan"))
	assert.Empty(t, register.ClaimPath("a", "plan"))
	assert.Empty(t, register.ClaimPath("b", "other"))
	assert.Equal(t, "a", register.ClaimPath("b", "plan"))
}
