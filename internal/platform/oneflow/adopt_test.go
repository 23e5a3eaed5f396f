package oneflow

import (
	"testing"

	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/adopt"
)

func TestInputsAreWrittenAsVMsGetThem(t *testing.T) {
	const sent = `say \"hi\" to \\1 at C:\dir`
	for version, want := range map[oneflow.Version]string{oneflow.V6: `say "hi" to \1 at C:\dir`, oneflow.V7: sent} {
		s := oldService{Adoption: &adopt.Adoption{}, resource: &adopt.Resource{}, props: oneflow.ServiceProps{Version: version}}
		if got := s.inputs("", map[string]any{"MOTD": sent}, "")["MOTD"]; got != want {
			t.Errorf("%s: got %s, want %s", version, got, want)
		}
	}
}
