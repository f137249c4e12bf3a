package flags

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// declare starts a row of the table: --some-name, with the variable TG_SOME_NAME.
func declare(name string, kind Kind, placeholder, help string, set func(text string) error) Flag {
	f := Flag{Name: name, Kind: kind, Placeholder: placeholder, Help: help, Set: set}
	return f.Variable(VariableOf(name))
}

// Inert declares a flag that is accepted so that scripts keep working.
func Inert(name string, kind Kind) Flag {
	f := declare(name, kind, "", "Has no effect.", func(string) error { return nil })
	if kind != NoValue {
		f.Placeholder = "VALUE"
	}
	return f.Hide()
}

// Switch declares a flag that is on or off.
func Switch(name string, field *bool, help string) Flag {
	return declare(name, NoValue, "", help, func(text string) error {
		*field = text == "true"
		return nil
	})
}

// Format declares a switch that stands for --format with its own name, as --json does. It goes after the row of
// --format, and of two such switches the later row wins.
func Format(name string, field *string) Flag { return shorthand(name, field, "format", name) }

// shorthand declares a switch that stands for one value of another flag.
func shorthand(name string, field *string, other, value string) Flag {
	return declare(name, NoValue, "", "The same as --"+other+" "+value+".", func(text string) error {
		if text == "true" {
			*field = value
		}
		return nil
	})
}

// Text declares a flag whose value is stored as typed.
func Text(name string, field *string, placeholder, help string) Flag {
	return declare(name, OneValue, placeholder, help, func(text string) error {
		*field = text
		return nil
	})
}

// Path declares a flag whose value is made absolute from the working folder, unless it is empty.
func Path(name string, field *string, placeholder, help string) Flag {
	f := Text(name, field, placeholder, help)
	f.Resolve = func(_, workingDir string) {
		if *field != "" {
			*field = util.Abs(workingDir, *field)
		}
	}
	return f
}

// FromShellDir makes a path start at the shell's folder, whatever --working-dir says.
func (f Flag) FromShellDir() Flag { return f.fromShellDirIf(new(true)) }

// fromShellDirIf is FromShellDir under a condition that is known only once the line has been parsed.
func (f Flag) fromShellDirIf(condition *bool) Flag {
	resolve := f.Resolve
	f.Resolve = func(shellDir, workingDir string) {
		if *condition {
			workingDir = shellDir
		}
		resolve(shellDir, workingDir)
	}
	return f
}

// notingRelative also keeps a path as it was given, if it is relative.
func (f Flag) notingRelative(path, relative *string) Flag {
	resolve := f.Resolve
	f.Resolve = func(shellDir, workingDir string) {
		if !filepath.IsAbs(*path) {
			*relative = *path
		}
		resolve(shellDir, workingDir)
	}
	return f
}

// program declares a flag whose value is a path if it has a slash, and otherwise a name to look for on PATH.
func program(name string, field *string, help string) Flag {
	f := Text(name, field, "FILE", help)
	f.Resolve = func(_, workingDir string) {
		if strings.ContainsAny(*field, "/"+string(filepath.Separator)) {
			*field = util.Abs(workingDir, *field)
		}
	}
	return f
}

// List declares a flag that may be repeated.
func List(name string, field *[]string, placeholder, help string) Flag {
	return declare(name, ManyValues, placeholder, help, func(text string) error {
		*field = append(*field, text)
		return nil
	})
}

// paths declares a list whose values are made absolute from the working folder.
func paths(name string, field *[]string, help string) Flag {
	f := List(name, field, "FILE", help)
	f.Resolve = func(_, workingDir string) {
		for i, path := range *field {
			(*field)[i] = util.Abs(workingDir, path)
		}
	}
	return f
}

// Pairs declares a list of KEY=VALUE, which is stored as a map.
func Pairs(name string, field *map[string]string, placeholder, help string) Flag {
	return declare(name, ManyValues, placeholder, help, func(text string) error {
		key, value, found := strings.Cut(text, "=")
		if key == "" {
			return fmt.Errorf("want %s, and the part before = is empty", placeholder)
		}
		if !found {
			// What stands before the host of an address may be a password.
			return fmt.Errorf("want %s, not %q", placeholder, text[strings.LastIndex(text, "@")+1:])
		}
		if *field == nil {
			*field = map[string]string{}
		}
		(*field)[key] = value
		return nil
	})
}

// CommandLine declares a flag whose value is a Terraform command with its arguments, quoted as for a shell.
func CommandLine(name string, field *[]string, help string) Flag {
	return declare(name, OneValue, "COMMAND", help, func(text string) error {
		parser := shellwords.NewParser()
		words, err := parser.Parse(text)
		// The parser stops at a pipe or a redirection, and Position says so.
		if err != nil || parser.Position >= 0 || len(words) == 0 {
			return errors.New("want one Terraform command, such as 'plan -destroy'")
		}
		*field = words
		return nil
	})
}

func rules(name string, field *[]plans.Rule, help string) Flag {
	f := declare(name, ManyValues, "ACTIONS[:GLOB]", help, func(text string) error {
		rule, err := plans.ParseRule(text)
		*field = append(*field, rule)
		return err
	})
	f.SplitsAtSpaces = true
	return f
}

func count(name string, field *int, help string) Flag {
	return declare(name, OneValue, "N", help, func(text string) (err error) {
		if *field, err = strconv.Atoi(text); err != nil || *field < 1 {
			return fmt.Errorf("%q is not a whole number of at least 1", text)
		}
		return nil
	})
}

func seconds(name string, field *int64, help string) Flag {
	return declare(name, OneValue, "SECONDS", help, func(text string) (err error) {
		if *field, err = strconv.ParseInt(text, 10, 32); err != nil || *field < 0 {
			return fmt.Errorf("%q is not a number of seconds", text)
		}
		return nil
	})
}

// Duration declares a flag whose value is a length of time above zero.
func Duration(name string, field *time.Duration, help string) Flag {
	return declare(name, OneValue, "DURATION", help, func(text string) (err error) {
		if *field, err = time.ParseDuration(text); err != nil || *field <= 0 {
			return fmt.Errorf("%q is not a duration such as 30m or 6h", text)
		}
		return nil
	})
}

// OneOf refuses any value but the choices.
func (f Flag) OneOf(choices ...string) Flag { return f.oneOfOr(choices) }

// oneOfOr is OneOf with some more values, which are accepted but never offered.
func (f Flag) oneOfOr(choices []string, unlisted ...string) Flag {
	set := f.Set
	f.Choices = choices
	f.Set = func(text string) error {
		if err := CheckChoice(text, choices); err != nil && !slices.Contains(unlisted, text) {
			return err
		}
		return set(text)
	}
	return f
}

// anyCase accepts capitals as well.
func (f Flag) anyCase() Flag {
	set := f.Set
	f.Set = func(text string) error { return set(strings.ToLower(text)) }
	return f
}

// CheckChoice returns an error that lists the choices, unless word is one of them.
func CheckChoice(word string, choices []string) error {
	if slices.Contains(choices, word) {
		return nil
	}
	return fmt.Errorf("%q is not one of %s", word, strings.Join(choices, ", "))
}
