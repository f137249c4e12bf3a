package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/invocation/commands"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
)

// splitter sorts the words, once the command is known.
type splitter struct {
	line
	table     commands.Table
	accepted  []flags.Group
	terraform string
}

// split sorts args, in which the command's own words stand at the given positions.
func (s *splitter) split(args []string, command []int) error {
	for i := 0; i < len(args); {
		if slices.Contains(command, i) {
			i++
			continue
		}
		taken, err := s.take(args[i:], i > command[0])
		if err != nil {
			return err
		}
		i += taken
	}
	return nil
}

// splitAfterSeparator takes our flags with the legacy prefix out of the words after the separator, where a program that
// knows both generations puts its user's arguments. Terraform has no such flag, but the program of exec may.
func (s *splitter) splitAfterSeparator(args []string) error {
	for len(args) > 0 && args[0] != separator && s.command.Forwarding != commands.ForwardsProgram {
		u, found := use{name: tfargs.FlagName(args[0])}, false
		if u.isLegacy() {
			u.flag, u.ignored, found = lookup(s.table, s.accepted, u.name)
		}
		if !found {
			args = args[s.forward(args):]
			continue
		}
		u, taken, err := withValue(u, args)
		// That program may have given the same flag itself.
		isSame := func(earlier use) bool { return earlier.flag.Name == u.flag.Name && earlier.value == u.value }
		if err == nil && !slices.ContainsFunc(s.uses, isSame) {
			err = s.keep(u)
		}
		if err != nil {
			return err
		}
		args = args[taken:]
	}
	s.words = append(s.words, args...)
	return nil
}

// take sorts the first argument in args, and says how many words that was.
func (s *splitter) take(args []string, afterCommand bool) (int, error) {
	name := tfargs.FlagName(args[0])
	switch {
	case args[0] == "" && s.terraform != "":
		return 1, nil
	case name == "" || s.isSharedWithTerraform(args[0], name):
		return s.forward(args), nil
	case isHelp(name):
		s.words = append(s.words, "-help")
		return 1, nil
	}
	if f, ignored, found := lookup(s.table, s.accepted, name); found {
		u, taken, err := withValue(use{flag: f, name: name, ignored: ignored}, args)
		if err != nil {
			return 0, err
		}
		if name == "no-color" && u.value == "true" && afterCommand && s.command.Forwarding == commands.ForwardsAll {
			// It is Terraform's too, and keeps its place among Terraform's flags.
			s.words = append(s.words, "-no-color")
		}
		return taken, s.keep(u)
	}
	switch forwarding := s.command.Forwarding; {
	case forwarding == commands.ForwardsAll && afterCommand:
		if strings.HasPrefix(name, flags.LegacyPrefix) {
			s.strays = append(s.strays, name)
		}
		return s.forward(args), nil
	case forwarding == commands.ForwardsVariables && (name == "var" || name == "var-file"):
		return s.forward(args), nil
	case forwarding == commands.ForwardsOperands, forwarding == commands.ForwardsProgram,
		forwarding == commands.ForwardsPlanFlags:
		return 0, fmt.Errorf("%w; flags that are not Terragrunt's go after --", unknownFlag(name, s.name, s.accepted))
	case afterCommand && !strings.HasPrefix(args[0], "--") && !s.command.Intolerant:
		// Scripts for 0.67 add Terraform's flags to every call, and it passed over them.
		s.passedOver = append(s.passedOver, name)
		return tfargs.Span(args), nil
	}
	return 0, unknownFlag(name, s.name, s.accepted)
}

// isSharedWithTerraform reports whether a word is Terraform's flag, written with one dash, although Terragrunt has one
// of that name.
func (s *splitter) isSharedWithTerraform(word, name string) bool {
	if strings.HasPrefix(word, "--") {
		return false
	}
	switch name {
	case "parallelism":
		return s.terraform != "" || s.command.Forwarding == commands.ForwardsPlanFlags
	case "filter":
		return s.terraform == "test"
	case "config":
		return s.terraform == "import"
	}
	return false
}

func (s *splitter) forward(args []string) int {
	span := tfargs.Span(args)
	s.words = append(s.words, args[:span]...)
	return span
}

// withValue gives a use the value of the first argument in args, and says how many words that was.
func withValue(u use, args []string) (use, int, error) {
	taken := 1
	_, value, attached := strings.Cut(args[0], "=")
	switch {
	case attached:
		u.value = value
	case !takesNextWord(u.flag, args[0]):
		u.value = "true"
	case len(args) == 1:
		return u, 0, fmt.Errorf("flag %s needs a value", flags.Dashed(u.name))
	default:
		u.value, taken = args[1], 2
	}
	return u, taken, nil
}

func (s *splitter) keep(u use) error {
	if _, misleads := flags.Lookup(s.command.Refused, u.name); u.ignored && (s.command.Intolerant || misleads) {
		return unknownFlag(u.name, s.name, s.accepted)
	}
	repeated := slices.ContainsFunc(s.uses, func(earlier use) bool { return earlier.flag.Name == u.flag.Name })
	if repeated && u.flag.Kind != flags.ManyValues && !u.flag.Repeatable {
		return fmt.Errorf("flag %s is given twice", flags.Dashed(u.name))
	}
	s.uses = append(s.uses, u)
	return nil
}
