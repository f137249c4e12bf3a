// Terragrunt runs OpenTofu or Terraform over the units of a Terragrunt repository.
package main

import (
	"os"

	"github.com/terragrunt/terragrunt/cmd"
)

func main() { os.Exit(cmd.Main()) }
