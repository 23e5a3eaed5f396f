package adopt

import (
	"testing"

	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/adopt/state"
)

func TestInputsAreWrittenAsVMsGetThem(t *testing.T) {
	const sent = `say \"hi\" to \\1 at C:\dir`
	for version, want := range map[oneflow.Version]string{oneflow.V6: `say "hi" to \1 at C:\dir`, oneflow.V7: sent} {
		s := service{Adoption: &Adoption{}, resource: &state.Resource{}, props: oneflow.ServiceProps{Version: version}}
		if got := s.inputs("", map[string]any{"MOTD": sent}, "")["MOTD"]; got != want {
			t.Errorf("%s: got %s, want %s", version, got, want)
		}
	}
}
