package plans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/glob"
)

// Refusal is the error for a saved plan that is not applied as it stands, as opposed to one whose apply has failed.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Rule forbids some actions on the resources whose type or address matches a glob.
type Rule struct {
	text    string
	actions []Action
	// patterns are the ways to read the glob. Its brackets may be those of an index, or a class of characters.
	patterns []glob.Pattern
}

// ParseRule reads ACTIONS[:GLOB], where the actions are separated by commas.
func ParseRule(text string) (Rule, error) {
	names, pattern, hasPattern := strings.Cut(text, ":")
	rule := Rule{text: text}
	for name := range strings.SplitSeq(names, ",") {
		action := Action(strings.TrimSpace(name))
		if !slices.Contains([]Action{Create, Update, Replace, Delete, Import, Move, Forget, Invoke}, action) {
			return rule, fmt.Errorf("%q is not one of create, update, replace, delete, import, move, forget, invoke", name)
		}
		rule.actions = append(rule.actions, action)
	}
	if pattern = strings.TrimSpace(pattern); hasPattern && pattern == "" {
		return rule, fmt.Errorf("%q has no glob after its colon", text)
	}
	// An address is no path, so a star also takes the slashes in its keys.
	pattern = strings.ReplaceAll(cmp.Or(pattern, "*"), "*", "**")
	withIndexes, err := glob.Compile(strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, "[", `\[`, "]", `\]`).Replace(pattern))
	if err != nil {
		return rule, err
	}
	rule.patterns = append(rule.patterns, withIndexes)
	if withClasses, err := glob.Compile(pattern); err == nil {
		rule.patterns = append(rule.patterns, withClasses)
	}
	return rule, nil
}

// String returns the rule as it was written.
func (r Rule) String() string { return r.text }

func (r Rule) forbids(actions []Action, resourceType, address string) bool {
	// A rule for a resource holds for all its instances, in every instance of its module.
	names := []string{resourceType, address, withoutKeys(address)}
	return slices.ContainsFunc(actions, func(action Action) bool { return slices.Contains(r.actions, action) }) &&
		slices.ContainsFunc(r.patterns, func(p glob.Pattern) bool { return slices.ContainsFunc(names, p.Matches) })
}

// Denied returns the resources that the plan acts on against one of the rules.
func (p *Plan) Denied(rules []Rule) []Resource {
	var denied []Resource
	note := func(resourceType, address string, actions ...Action) {
		if slices.ContainsFunc(rules, func(rule Rule) bool { return rule.forbids(actions, resourceType, address) }) {
			denied = append(denied, Resource{address, actions[0]})
		}
	}
	for _, change := range p.changes {
		actions := []Action{change.action}
		if change.Change.Importing != nil {
			actions = append(actions, Import)
		}
		if change.movedFrom() != "" {
			actions = append(actions, Move)
		}
		note(change.Type, change.Address, actions...)
	}
	for _, invocation := range p.raw.ActionInvocations {
		note(invocation.Type, invocation.Address, Invoke)
	}
	return denied
}
