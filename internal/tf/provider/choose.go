package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/tf/cliconfig"
	"github.com/terragrunt/terragrunt/internal/tf/provider/server"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/shell"
)

// maxConfigurations limits memory: Terraform closes no connection, so an apply keeps two processes for each.
const maxConfigurations = 8

// Takes reports whether providers are ever served to a command.
func Takes(command tfargs.Command) bool {
	return slices.Contains([]string{"plan", "apply", "destroy", "refresh", "validate", "import", "show"}, command.Name)
}

// choice is what is served to a call.
type choice struct {
	Call
	*subject
	providers []server.Provider
}

// choose returns the providers that may be served, or the reason why there is none. Cheap checks come first.
func (h *Host) choose(ctx context.Context, program shell.Command, call Call) (*choice, error) {
	locked, err := tfcode.ReadLock(filepath.Join(program.Dir, tfcode.LockFile))
	if err != nil {
		return nil, errors.New("there is no valid lock file")
	}
	locked = slices.DeleteFunc(locked, func(provider tfcode.LockedProvider) bool { return !isListed(provider) })
	if len(locked) == 0 {
		return nil, errors.New("the lock file has no provider that is on our list")
	}
	if call.OnlyStored && !slices.ContainsFunc(locked, h.mayHaveSchema) {
		return nil, errors.New("no schema is stored")
	}
	if err := checkCommand(call.Command, program.Dir, program.Env); err != nil {
		return nil, err
	}
	registry, err := h.checkBinary(ctx, program.Path, call.Version)
	if err != nil {
		return nil, err
	}
	chosen := &choice{Call: call}
	if chosen.subject, err = readSubject(call, program.Dir); err != nil {
		return nil, err
	}
	if err := checkUsage(call, chosen.usage); err != nil {
		return nil, err
	}
	locked = slices.DeleteFunc(locked, func(provider tfcode.LockedProvider) bool {
		return !slices.ContainsFunc(chosen.usage.Mentions, func(mention tfcode.Mention) bool {
			return mention.Source.Address(registry) == provider.Address
		})
	})
	if err := checkConfigurations(call.Command, chosen.usage, locked); err != nil {
		return nil, err
	}
	for _, provider := range locked {
		if checked, err := h.checkPackage(call, provider, chosen.usage); err != nil {
			call.Debugf("%s is not served, since %v", provider.Address, err)
		} else {
			chosen.providers = append(chosen.providers, checked)
		}
	}
	if len(chosen.providers) == 0 {
		return nil, errors.New("the code uses no provider that can be served")
	}
	return chosen, nil
}

func (h *Host) mayHaveSchema(provider tfcode.LockedProvider) bool {
	return slices.ContainsFunc(provider.Hashes, h.store.MayHave)
}

// checkCommand looks at the command line and the environment.
func checkCommand(command tfargs.Command, dir string, env map[string]string) error {
	if runtime.GOOS == "windows" {
		return errors.New("providers are not served on Windows")
	}
	// With these, Terraform takes its code or its plan from a place that we do not look at.
	for _, flag := range []string{"chdir", "config", "module", "plan", "query", "test-directory"} {
		if _, given := command.Value(flag); given {
			return fmt.Errorf("the command has -%s", flag)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] != "" && (name == reattachVariable || strings.HasPrefix(name, "TF_LOG")) {
			return fmt.Errorf("%s is set", name)
		}
	}
	if cliconfig.MayOverrideProviders(dir, env) {
		return errors.New("the CLI configuration may have dev_overrides")
	}
	if command.Name == "validate" && !command.Has("no-tests") && tfcode.HasTests(dir) {
		return errors.New("there are test files, which may call other modules")
	}
	return nil
}

// checkUsage looks for remote operations, and for code that starts programs. Those would inherit the variable, and a
// Terraform among them would install no provider.
func checkUsage(call Call, usage *tfcode.Usage) error {
	root := usage.Root
	if call.Backend == "remote" || call.Backend == "cloud" || root.Cloud ||
		root.Backend != nil && root.Backend.Type == "remote" {
		return errors.New("the command may run remotely")
	}
	if name := call.Command.Name; (name == "apply" || name == "destroy") &&
		slices.Contains(usage.Provisioners, "local-exec") {
		return errors.New("the code has a local-exec provisioner")
	}
	isExternal := func(mention tfcode.Mention) bool { return mention.Source.Name() == "hashicorp/external" }
	if slices.ContainsFunc(usage.Mentions, isExternal) {
		return errors.New("the code uses hashicorp/external")
	}
	if slices.ContainsFunc(usage.Types, func(t tfcode.Type) bool { return t.Name == "local_command" }) {
		return errors.New("the code uses local_command")
	}
	return nil
}

// checkConfigurations counts those of the providers that would be served.
func checkConfigurations(command tfargs.Command, usage *tfcode.Usage, providers []tfcode.LockedProvider) error {
	if command.Name == "show" || command.Name == "validate" {
		return nil // These configure none.
	}
	total := 0
	for _, provider := range providers {
		blocks := 0
		for _, block := range usage.Configurations {
			if block.Source.Name() != nameOf(provider.Address) {
				continue
			}
			if block.HasForEach {
				return fmt.Errorf("a configuration of %s has for_each", provider.Address)
			}
			blocks++
		}
		total += max(blocks, 1)
	}
	if total > maxConfigurations {
		return fmt.Errorf("there are %d provider configurations, and at most %d are served", total, maxConfigurations)
	}
	return nil
}

// nameOf returns the namespace/name of an address.
func nameOf(address string) string { return tfcode.Source(address).Name() }
