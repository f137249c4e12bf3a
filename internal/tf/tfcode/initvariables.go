package tfcode

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// uses are the variables and local values that some code refers to, as "var.NAME" and "local.NAME".
type uses []string

func usesOf(references []hcl.Traversal) uses {
	var found uses
	for _, reference := range references {
		if root := reference.RootName(); root == "var" || root == "local" {
			found = append(found, Address(reference))
		}
	}
	return found
}

// usesByAttribute returns what each attribute of body uses.
func usesByAttribute(body hcl.Body) map[string]uses {
	// The complaint about nested blocks does not keep the attributes from being returned.
	attributes, _ := body.JustAttributes()
	byName := make(map[string]uses, len(attributes))
	for name, attribute := range attributes {
		byName[name] = usesOf(attribute.Expr.Variables())
	}
	return byName
}

// variablesBehind returns the sorted names of the variables that pending leads to, directly or through local values.
func (m *Module) variablesBehind(pending uses) []string {
	var names []string
	seen := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if seen[pending[i]] {
			continue
		}
		seen[pending[i]] = true
		root, name, _ := strings.Cut(pending[i], ".")
		if root == "var" {
			names = append(names, name)
			continue
		}
		// An override file comes last, and wins.
		for _, file := range slices.Backward(m.files) {
			if used, declared := file.locals[name]; declared {
				pending = append(pending, used...)
				break
			}
		}
	}
	slices.Sort(names)
	return names
}

// BackendVariables returns the sorted names of the variables that the backend or cloud block uses.
func (m *Module) BackendVariables() []string { return m.variablesBehind(slices.Clip(m.stateUses)) }

// EncryptionVariables returns the sorted names of the variables that the encryption block uses.
func (m *Module) EncryptionVariables() []string { return m.variablesBehind(m.encryptionUses()) }

func (m *Module) encryptionUses() uses {
	var used uses
	for _, file := range m.files {
		used = append(used, file.encryptionUses...)
	}
	return used
}

// initVariables returns the variables of the root of tree on which a module's source or version, or the backend or
// cloud block, depends.
func initVariables(tree []placedModule) []string {
	unvisited := map[string]placedModule{}
	for _, module := range tree[1:] {
		unvisited[module.realDir] = module
	}
	visited := map[string][]string{}
	var visit func(module placedModule) []string
	visit = func(module placedModule) []string {
		var used uses
		if module.address == "" {
			used = slices.Concat(module.stateUses, module.encryptionUses())
		}
		for _, call := range module.Calls {
			child, _ := module.locate(call)
			if child, first := unvisited[child.realDir]; first {
				delete(unvisited, child.realDir)
				visited[child.realDir] = visit(child)
			}
			for _, argument := range slices.Concat([]string{"source", "version"}, visited[child.realDir]) {
				used = append(used, call.arguments[argument]...)
			}
		}
		return module.variablesBehind(used)
	}
	return visit(tree[0])
}
