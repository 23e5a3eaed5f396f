package config

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/standpat/standpat/config/internal/reference"
)

var update = flag.Bool("update", false, "write the schema and the config reference")

func TestSchemaIsCurrent(t *testing.T) {
	types := reference.New(reflect.TypeFor[Environment](), "..")
	for file, generate := range map[string]func() ([]byte, error){"schema.json": types.Schema, "../docs/reference.md": types.Markdown} {
		want, err := generate()
		if err == nil && *update {
			err = os.WriteFile(file, want, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(file); !bytes.Equal(got, want) {
			t.Errorf("%s does not match the types; run: go generate ./config", file)
		}
	}
}
