package tf

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALargerStackGetsLessMemoryToWaste(t *testing.T) {
	for _, test := range []struct {
		bytes     int
		own, want string
	}{{700_000, "", "300"}, {2 << 20, "", "150"}, {7 << 20, "", "100"}, {1, "50", "50"}} {
		d := &Dir{stack: t.TempDir(), tool: Tool{Env: []string{"GOGC=" + test.own}}}
		if err := os.WriteFile(filepath.Join(d.stack, ConfigFile), make([]byte, test.bytes), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := d.planningTool().Getenv("GOGC"); got != test.want {
			t.Errorf("%+v: GOGC is %s", test, got)
		}
	}
}
