package imageref

import (
	"slices"
	"strings"
	"testing"
)

func TestWordsOfText(t *testing.T) {
	for text, want := range map[string][]string{
		"":                               nil,
		"a=nginx:1.27, quay.io/app:v1\n": {"a", "nginx:1.27", "quay.io/app:v1"},
		`{"image":"app:v1\nother:v2"}`:   {"image", ":", "app:v1", "other:v2"},
		"${TOOL:-app:v1}":                {"TOOL", "app:v1"},
		"Runs app:v1. ...":               {"Runs", "app:v1"},
		"[::1]:5000/app:v1 [a]":          {"[::1]:5000/app:v1", "a"},
		"app:${TAG}":                     {"TAG"},
		"$HOST/app:v1 {{x}}/app:v1":      {"x"},
		"quay.io/* *.io/app":             nil,
		"café:v1":                        nil,
		`trailing\`:                      {"trailing"},
	} {
		var got []string
		for word := range Words(text) {
			got = append(got, word.Text)
			if text[word.Offset:word.End()] != word.Text {
				t.Errorf("Words(%q) puts %q at %d", text, word.Text, word.Offset)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRate(t *testing.T) {
	for want, words := range map[Likeness][]string{
		Unlike: {
			"", "Nginx", "true", "1.27", "12:30", "10.0.0.1:80", "db.example.com:5432", "localhost:9090",
			"logo.png", "image/png", "https://example.com/a:1", "sha256:" + strings.Repeat("a", 64),
			"node.kubernetes.io/os:1", "example.com/gpu:NoSchedule", "nvidia.com/gpu:1", "github.com/team/app:v1",
		},
		Possible:  {"nginx", "bitnami/redis", "system:masters"},
		Plausible: {"redis:7", "db:5432"},
		Likely:    {"nginx:1.27", "nginx:alpine", "quay.io/app", "team/app:prod", "example.com/users:batch"},
		Certain: {
			"example.com/app:v1", "localhost:5000/app:latest", "ghcr.io/team/app:prod", "bitnami/redis:7.2",
			"app@sha256:" + strings.Repeat("a", 64),
		},
	} {
		for _, word := range words {
			if got := Rate(word); got != want {
				t.Errorf("Rate(%q) = %d, want %d", word, got, want)
			}
		}
	}
}
