package panos

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"time"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// Range holds the management addresses. It is on loopback, so that a real client reaches the simulator and nothing else.
const Range = "127.0.1.0/26"

// ErrNoLoopback says that this machine has no loopback address but 127.0.0.1, as macOS by default.
var ErrNoLoopback = errors.New("PAN-OS is simulated on " + Range + ", which this machine does not have on loopback")

// Listen serves one port on every address of [Range], and from then on runs on each new VM that has one of them.
// It returns the port, and in PEM the self-signed certificate that names all the addresses.
func (s *Sim) Listen() (port int, certificate string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := netip.MustParsePrefix(Range)
	var ips []net.IP
	for ip := all.Addr().Next().Next(); all.Contains(ip.Next().Next()); ip = ip.Next() {
		ips, s.addresses = append(ips, ip.AsSlice()), append(s.addresses, ip.String())
	}
	own, err := selfSigned(ips)
	if err != nil {
		return 0, "", err
	}
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve), ErrorLog: log.New(io.Discard, "", 0)} // Clients refuse the certificate on purpose.
	for _, ip := range ips {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: port})
		if err != nil && port == 0 {
			return 0, "", fmt.Errorf("%w: %w", ErrNoLoopback, err)
		} else if err != nil {
			return 0, "", err
		}
		port = listener.Addr().(*net.TCPAddr).Port
		go func() {
			_ = s.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{own}})) // It ends with Close.
		}()
	}
	return port, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Certificate[0]})), nil
}

// Close stops listening.
func (s *Sim) Close() {
	if s.server != nil {
		_ = s.server.Close() // Nothing is left to do about a failure.
	}
}

func selfSigned(ips []net.IP) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "PA-VM"}, IPAddresses: ips, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// serve drops the connection where a real address would drop the packets, which would only cost time.
func (s *Sim) serve(w http.ResponseWriter, r *http.Request) {
	address := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).IP.String()
	var f *firewall
	s.locked(func() {
		for _, candidate := range s.firewalls {
			if candidate.address == address {
				f = candidate
			}
		}
	})
	if f == nil {
		panic(http.ErrAbortHandler)
	}

	c, dropped := parse(r), false
	response := httptest.NewRecorder()
	s.journal.Handler(Service, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var answer reply
		if s.firewalls[f.name] == f { // A call that was held may outlast its VM.
			answer = s.answer(f, c)
			s.asked(f, c.operation)
		}
		dropped = answer.status == 0
		w.WriteHeader(cmp.Or(answer.status, http.StatusBadGateway))
		_, _ = io.WriteString(w, answer.body) // The journal's buffer cannot fail.
	}), func(e *journal.Entry) {
		// A failing scenario prints the journal, so it gets no secret.
		e.Path, e.Query, e.Body, e.Read = f.name+"/"+cmp.Or(writes[c.operation], c.operation), "", "", writes[c.operation] == ""
	}).ServeHTTP(response, r)
	if dropped {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(response.Code)
	_, _ = response.Body.WriteTo(w) // Tests kill clients on purpose.
}
