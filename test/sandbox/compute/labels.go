package compute

import (
	"cmp"
	"net/http"
	"regexp"
)

type labelSet struct {
	Labels           map[string]string `json:"labels,omitempty"`
	LabelFingerprint string            `json:"labelFingerprint"`
}

var (
	labelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$`)
	labelValue = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)
)

func (l labelSet) checkLabels() error {
	if len(l.Labels) > 64 {
		return invalid("Invalid value for field 'resource.labels': at most 64 labels are allowed")
	}
	for key, value := range l.Labels {
		if !labelKey.MatchString(key) || !labelValue.MatchString(value) {
			return invalid("Invalid value for field 'resource.labels': '%s: %s' violates format constraints", key, value)
		}
	}
	return nil
}

func (s *Sim) setLabels(r *request, current *labelSet) error {
	var next labelSet
	if err := r.decode(&next); err != nil {
		return err
	}
	if err := cmp.Or(next.checkLabels(), checkFingerprint(next.LabelFingerprint, current.LabelFingerprint)); err != nil {
		return err
	}
	*current = labelSet{next.Labels, s.nextID()}
	return nil
}

// checkFingerprint refuses a write that was based on an outdated read.
func checkFingerprint(sent, current string) error {
	if sent != current {
		return &apiError{http.StatusPreconditionFailed, "conditionNotMet", "Supplied fingerprint does not match current fingerprint"}
	}
	return nil
}
