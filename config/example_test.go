package config_test

import (
	"fmt"
	"log"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
)

func ExampleMerge() {
	zones := func(zone string) map[string]cty.Value {
		return map[string]cty.Value{"zones": cty.TupleVal([]cty.Value{cty.StringVal(zone)})}
	}
	root := &config.Config{TerraformBinary: "tofu", Inputs: zones("a")}
	unit := &config.Config{Inputs: zones("b")}

	for _, strategy := range []config.Strategy{config.Shallow, config.Deep} {
		merged, err := config.Merge(root, unit, strategy)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(strategy, ": ", merged.TerraformBinary)
		for _, zone := range merged.Inputs["zones"].AsValueSlice() {
			fmt.Print(" ", zone.AsString())
		}
		fmt.Println()
	}
	// Output:
	// shallow: tofu b
	// deep: tofu a b
}
