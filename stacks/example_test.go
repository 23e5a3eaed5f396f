package stacks_test

import (
	"fmt"
	"log"
	"os"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/stacks"
)

func ExampleSynth() {
	env, err := config.Load("../config/environments/dev.yaml")
	if err != nil {
		log.Fatal(err)
	}
	outdir, err := os.MkdirTemp("", "cdktf.out")
	if err != nil {
		log.Fatal(err)
	}
	written, err := stacks.Synth(outdir, env)
	if err != nil {
		log.Fatal(err)
	}
	for _, stack := range written {
		fmt.Println(stack.Name)
	}
	if err := os.RemoveAll(outdir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// dev-vmseries
	// dev-oneflow
	// dev-fwaas
}
