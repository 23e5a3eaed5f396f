package main

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"

	"github.com/hashicorp/go-version"
)

type object = map[string]any

// A client speaks REST to OneFlow and XML-RPC to OpenNebula's core.
type client struct {
	rpcURL, flowURL    string
	username, password string
	version            *version.Version
}

// Like the real provider's client, this one has no timeout and ignores proxy settings.
var transport = &http.Client{Transport: &http.Transport{}}

// A refusal is a reply whose status is not 2xx.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

func (c *client) send(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.username, c.password)
	response, err := transport.Do(request)
	if err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, refusal(bytes.TrimSpace(reply))
	}
	return reply, nil
}

// flow calls OneFlow, and returns the document in its reply, if there is one.
func (c *client) flow(ctx context.Context, method, route string, in any) (document, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return document{}, err
	}
	reply, err := c.send(ctx, method, c.flowURL+"/"+route, body)
	if err != nil || len(reply) == 0 {
		return document{}, err
	}
	var out struct{ Document document }
	err = json.Unmarshal(reply, &out)
	return out.Document, err
}

func (c *client) perform(ctx context.Context, route, action string, params object) (document, error) {
	return c.flow(ctx, http.MethodPost, route+"/action", object{"action": object{"perform": action, "params": params}})
}

// rpc calls the core with the session and then ids, and returns its result.
func (c *client) rpc(ctx context.Context, method string, ids ...int) (string, error) {
	var call strings.Builder
	fmt.Fprintf(&call, "<methodCall><methodName>%s</methodName><params>", method)
	fmt.Fprintf(&call, "<param><value><string>%s</string></value></param>", html.EscapeString(c.username+":"+c.password))
	for _, id := range ids {
		fmt.Fprintf(&call, "<param><value><int>%d</int></value></param>", id)
	}
	call.WriteString("</params></methodCall>")

	reply, err := c.send(ctx, http.MethodPost, c.rpcURL, []byte(call.String()))
	if err != nil {
		return "", err
	}
	var out struct {
		Succeeded bool   `xml:"params>param>value>array>data>value>boolean"`
		Result    string `xml:"params>param>value>array>data>value>string"`
	}
	if err := xml.Unmarshal(reply, &out); err != nil {
		return "", err
	}
	if !out.Succeeded {
		return "", errors.New(out.Result)
	}
	return out.Result, nil
}

// lookUp returns the ID of a "user" or a "group".
func (c *client) lookUp(ctx context.Context, kind, name string) (int, error) {
	result, err := c.rpc(ctx, "one."+kind+"pool.info")
	if err != nil {
		return 0, err
	}
	var pool struct {
		Accounts []struct {
			ID   int    `xml:"ID"`
			Name string `xml:"NAME"`
		} `xml:",any"`
	}
	if err := xml.Unmarshal([]byte(result), &pool); err != nil {
		return 0, err
	}
	for _, account := range pool.Accounts {
		if account.Name == name {
			return account.ID, nil
		}
	}
	return 0, fmt.Errorf("%s %s: resource not found", kind, name)
}
