package policy

import (
	"fmt"
	"strconv"
	"strings"
)

const maxPort = 65535

// A PortRange is the TCP or UDP ports from First to Last, both included.
type PortRange struct {
	First, Last uint16
}

// ParsePortRange parses a port such as 443, or a range such as 80-90 or 80:90.
// Numbers are decimal, even with a leading zero. Port 0 is accepted, because
// packets can carry it.
func ParsePortRange(s string) (PortRange, error) {
	if strings.Contains(s, ",") {
		return PortRange{}, fmt.Errorf("%q holds several ports: write them as a list, such as [80, 443]", s)
	}
	from, to := s, s
	if i := strings.IndexAny(s, "-:"); i >= 0 {
		from, to = s[:i], s[i+1:]
	}
	var ends [2]uint16
	for i, end := range [2]string{from, to} {
		end = strings.TrimSpace(end)
		if !isDigits(end) {
			return PortRange{}, fmt.Errorf("%q is not a port: write a number such as 443, or a range such as 8000-8100", s)
		}
		n, err := strconv.ParseUint(end, 10, 16)
		if err != nil {
			return PortRange{}, fmt.Errorf("port %s is out of range: ports end at 65535", end)
		}
		ends[i] = uint16(n)
	}
	if ends[0] > ends[1] {
		return PortRange{}, fmt.Errorf("port range %q runs backwards: write %d-%d", s, ends[1], ends[0])
	}
	return PortRange{ends[0], ends[1]}, nil
}

// String returns text such as 443 or 80-90.
func (r PortRange) String() string {
	if r.First == r.Last {
		return strconv.Itoa(int(r.First))
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
