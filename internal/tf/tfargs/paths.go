package tfargs

import (
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
)

// WithPaths returns the command with each word that names a file or a folder replaced by what change makes of it. The
// value of a -var may or may not be a path, so it is passed with mayBeText. A saved plan's name is left alone.
func (c Command) WithPaths(change func(path string, mayBeText bool) string) Command {
	for _, part := range []*arguments{&c.extra, &c.user} {
		part.flags = slices.Clone(part.flags)
		for i, f := range part.flags {
			if value := f.changedValue(change); value != f.value {
				part.flags[i] = flag{name: f.name, value: value, words: []string{"-" + f.name + "=" + value}}
			}
		}
		if c.Name == "state" && c.Sub == "push" || c.Name == "providers" && c.Sub == "mirror" {
			part.operands = slices.Clone(part.operands)
			for i, operand := range part.operands {
				part.operands[i] = change(operand, false)
			}
		}
	}
	return c
}

func (f flag) changedValue(change func(path string, mayBeText bool) string) string {
	key, value, isPair := strings.Cut(f.value, "=")
	switch f.name {
	case "var", "backend-config":
		if isPair {
			return key + "=" + change(value, f.name == "var" || key != "path" && key != "workspace_dir")
		}
		return change(f.value, false)
	case "var-file", "state", "state-out", "backup", "backup-out", "out", "generate-config-out", "plugin-dir", "plan",
		"target-file", "exclude-file", "json-into", "junit-xml", "fs-mirror", "from-module":
		return change(f.value, false)
	}
	return f.value
}

// PipedVarFile returns a -var-file that is a pipe of the shell's, as from <(...), or "". It can be read only once.
func (c Command) PipedVarFile() string {
	for _, file := range c.Values("var-file") {
		if (strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")) && fsread.IsPipe(file) {
			return file
		}
	}
	return ""
}
