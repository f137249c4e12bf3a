package load

import (
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/util"
)

// Copies knows the temporary folders whose units stand for others. It is safe for concurrent use.
type Copies struct {
	// checkouts maps the folder of each temporary checkout to the top of its repository.
	checkouts sync.Map
	// standIns has the arguments of StandIn.
	standIns sync.Map
}

// AddCheckout names a temporary checkout of the repository at top, whose units are those of the work tree.
func (c *Copies) AddCheckout(dir, top string) { c.checkouts.Store(dir, top) }

// InWorkTree returns the path that one in a checkout stands for. Any other path is returned as it is.
func (c *Copies) InWorkTree(path string) string {
	dir := c.checkoutOf(path)
	if top, isInCheckout := c.checkouts.Load(dir); isInCheckout {
		return top.(string) + strings.TrimPrefix(path, dir)
	}
	return path
}

// checkoutOf returns the folder of the checkout that has a path, or "".
func (c *Copies) checkoutOf(path string) string {
	for dir := range c.checkouts.Range {
		if util.Within(dir.(string), path) {
			return dir.(string)
		}
	}
	return ""
}

// StandIn says that the units below dir only stand for others, whose outputs they have. actual gives the other's file.
func (c *Copies) StandIn(dir string, actual func(file string) string) { c.standIns.Store(dir, actual) }
