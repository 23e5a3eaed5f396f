package trigger

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// OneFlow leaves times to Ruby, which finds a date in almost any text. These are the forms that
// people write on purpose.
var (
	epoch   = regexp.MustCompile(`^\d+$`)
	ordinal = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	weekday = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	clock   = regexp.MustCompile(`(?:^|[ T])(?:(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[AP]M)?|(?:0?[1-9]|1[0-2]) ?[AP]M)` +
		`(?: ?(?:Z|UTC|GMT|[A-Z]{2,3}T|[+-]\d\d(?::?\d\d)?))?\b`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2/1/2006", "2-1-2006", "2-Jan-2006", "2.1.2006", "20060102", "20060102T150405", "20060102T150405Z0700",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
		"2 Jan", "2 January", "Jan 2", "January 2",
	}
)

// CheckStartTime reports why a scheduled policy's time cannot be used.
func CheckStartTime(start string) error {
	if epoch.MatchString(start) {
		return nil
	}
	text := strings.ReplaceAll(strings.ToUpper(start), ",", " ")
	text = ordinal.ReplaceAllString(weekday.ReplaceAllString(text, ""), "$1")
	date := strings.Join(strings.Fields(clock.ReplaceAllString(text, " ")), " ")
	if date == "" && clock.MatchString(text) {
		return nil
	}
	for _, layout := range dateLayouts {
		if _, err := time.Parse(layout, date); err == nil {
			return nil
		}
	}
	return fmt.Errorf(`%q is not a time; write one such as "2030-01-31 08:00", "2030-01-31T08:00:00Z" or seconds since 1970`, start)
}
