package journal

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
)

// FaultMessage is the error text in the answer to a call that a fault failed.
const FaultMessage = "the sandbox was told to fail this call"

// Handler serves next, recording its writes under the name service and applying
// the journal's faults. GET and HEAD are reads. Unless it is nil, describe may
// amend each entry first: to mark a POST as a read, or to name an RPC in Path.
//
// A write takes its place in the order before next runs, so the events that it
// causes follow it.
func (j *Journal) Handler(service string, next http.Handler, describe func(*Entry)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		entry := Entry{
			Service: service, Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Body: string(body),
			Read: r.Method == http.MethodGet || r.Method == http.MethodHead,
		}
		if describe != nil {
			describe(&entry)
		}

		var response *httptest.ResponseRecorder
		switch f := j.faultFor(entry); {
		case f == nil:
			response = j.serve(entry, next, r)
		case f.status != 0:
			response = j.serve(entry, failure(f.status), r)
			f.catch()
		case f.response:
			response = j.serve(entry, next, r)
			f.hold(r.Context())
		case f.hold(r.Context()):
			response = j.serve(entry, next, r)
		default:
			return
		}
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w) // Tests kill clients on purpose.
	})
}

// serve buffers the response, so that the entry is complete before the client can act on it.
func (j *Journal) serve(e Entry, h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	if !e.Read {
		j.turn.Lock()
		defer j.turn.Unlock()
		j.notify(e.Service, true)
		defer j.notify(e.Service, false)
		index := j.add(e)
		defer func() { j.setStatus(index, response.Code) }()
	}
	h.ServeHTTP(response, r)
	return response
}

func failure(status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, status, FaultMessage)
	})
}
