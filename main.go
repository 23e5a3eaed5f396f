// Command standpat deploys stateful network infrastructure so that an edit never destroys it.
// It is also the app in cdktf.json.
package main

import (
	"os"

	"github.com/standpat/standpat/internal/cli"
)

func main() { os.Exit(cli.Main()) }
