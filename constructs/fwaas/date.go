package fwaas

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// dateLayouts are the usual spellings, once marks between the parts have become single spaces.
// With the year last, the day may come before the month or after it.
var dateLayouts = []string{
	"2006 1 2", "20060102", "2006 Jan 2",
	"2 1 2006", "2 1 06", "1 2 2006", "1 2 06",
	"2 Jan 2006", "2 Jan 06", "2 January 2006", "Jan 2 2006", "January 2 2006",
	"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday 2 January 2006", "Monday January 2 2006",
}

var (
	timeOfDay = regexp.MustCompile(`(?i)[T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M|Z|UTC|[+-]\d\d:?\d\d)?$`)
	dateMarks = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b[-/.,\s]+|[-/.,\s]+`)
	dayCount  = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
)

// parseDate returns a date as 2031-03-31, or "" for none.
func parseDate(text string) (string, error) {
	if _, err := time.Parse(time.DateOnly, text); err == nil || text == "" {
		return text, nil
	}
	day := timeOfDay.ReplaceAllString(strings.TrimSpace(text), "")
	parts := dateMarks.ReplaceAllString(day, "$1 ")
	var found string
	for _, layout := range dateLayouts {
		date, err := time.Parse(layout, parts)
		if err != nil {
			continue
		}
		if monthFirst := layout[0] == '1'; monthFirst && strings.Contains(day, ".") {
			continue // where dates have dots, the day comes first
		}
		if reading := date.Format(time.DateOnly); found == "" {
			found = reading
		} else if reading != found {
			return "", fmt.Errorf("%q could be %s or %s; write it as one of those", text, found, reading)
		}
	}
	switch {
	case found != "":
		return found, nil
	case dayCount.MatchString(day):
		return "", fmt.Errorf("%s may be a spreadsheet's count of days; format the column as a date, such as 2031-03-31", text)
	}
	return "", fmt.Errorf("%q is not a date; write year, month and day, as in 2031-03-31", text)
}
