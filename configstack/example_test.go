package configstack_test

import (
	"context"
	"fmt"
	"os"

	"github.com/terragrunt/terragrunt/configstack"
)

func ExampleOpen() {
	stack, err := configstack.Open(context.Background(), "testdata/shop/live", configstack.Options{})
	check(err)
	for _, unit := range stack.Units() {
		fmt.Println(unit.Path())
		for _, dependency := range unit.Dependencies() {
			fmt.Println("  after", dependency.Path())
		}
	}
	// Output:
	// network
	// app
	//   after network
}

func ExampleUnit_Config() {
	ctx := context.Background()
	stack, err := configstack.Open(ctx, "testdata/shop/live", configstack.Options{Env: map[string]string{"STAGE": "prod"}})
	check(err)

	cfg, err := stack.Units()[0].Config(ctx)
	check(err)
	fmt.Println(cfg.Source())
	fmt.Println(cfg.RemoteState.Backend)
	fmt.Println(cfg.Inputs["stage"].AsString())
	// Output:
	// ../../modules/network
	// local
	// prod
}

func ExampleUnit_Prepare() {
	dir, remove := copyOfShop()
	defer remove()
	ctx := context.Background()
	stack, err := configstack.Open(ctx, dir, configstack.Options{Env: map[string]string{"PATH": os.Getenv("PATH")}})
	check(err)

	for _, unit := range stack.Units() {
		prepared, err := unit.Prepare(ctx)
		check(err)
		// Run prepared.Binary in prepared.Dir, with prepared.Env, prepared.Args and a -var for each of prepared.Vars.
		fmt.Println(unit.Path(), prepared.Vars, "mocked:", prepared.Mocked)
	}
	// Output:
	// network map[stage:dev] mocked: []
	// app map[network:mock ports:[80]] mocked: [network]
}

func ExampleStack_Run() {
	dir, remove := copyOfShop()
	defer remove()
	ctx := context.Background()
	stack, err := configstack.Open(ctx, dir, configstack.Options{})
	check(err)

	report, err := stack.Run(ctx, configstack.Request{Args: []string{"apply"}})
	// The report is there after a failure too.
	for _, unit := range report.Units {
		fmt.Println(unit.Path, unit.Result)
	}
	check(err)
	// Output:
	// app succeeded
	// network succeeded
}
