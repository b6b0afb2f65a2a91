package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"berth.fn/berth/fn/internal/yaml/resource"
)

func named(name, spec string) string {
	return strings.Replace(policyHead, "{name: p}", "{name: "+name+"}", 1) + spec
}

func TestExtends(t *testing.T) {
	top := read(t, named("top", `{timeout: 5s, strict: true, offline: true, verify: [{match: "a/*", publicKey: k}], components: [{name: t}]}`))
	base := read(t, named("base", `{extends: top, pullPolicy: Always, images: [{match: "*"}], nodeSelector: {a: base, b: base},
 components: [{name: c}], registries: [{host: r.example, pullFrom: base.example}]}`))
	p := mustLoad(t, named("prod", `{extends: base, strict: false, forcePullPolicy: true, images: [{match: nginx, pin: false}], nodeSelector: {a: prod},
 verify: [], components: [{name: c, optional: true}], registries: [{host: r.example, pullFrom: prod.example}]}`), top, base)

	s := p.Spec
	got := fmt.Sprintln(p.Name(), s.Strict, s.Offline, s.Timeout.Duration, s.PullPolicy, s.ForcePullPolicy, s.NodeSelector,
		len(s.Images), s.Images[0].Pins(), len(s.Verify), len(s.Components), s.Components[0].Optional, s.Registries.Find("r.example").PullFrom)
	want := fmt.Sprintln("prod", false, true, 5*time.Second, "Always", true, "map[a:prod b:base]", 2, false, 1, 3, true, "prod.example")
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if place := p.Place("spec.components[2].select"); place.Resource != top || place.Field != "spec.components[0].select" {
		t.Errorf("the third component is placed at %s of %s", place.Field, place.Resource)
	}
}

func TestExtendsErrors(t *testing.T) {
	for want, items := range map[string][]string{
		`spec.extends: there is no WorkloadPolicy named "a"`: nil,
		`spec.extends: "p" leads back to this policy`:        {named("a", "{extends: p}"), named("p", "{extends: a, forcePullPolicy: true}")},
		`spec.extends: 2 different policies are named "a"`:   {named("a", "{}"), named("a", "{strict: true}")},
		`spec.colour: unknown field`:                         {named("a", "{colour: red, pullPolicy: Never}")},
		`spec.forcePullPolicy: there is nothing to force`:    {named("a", "{}"), named("a", "{}")},
	} {
		var others []*resource.Resource
		for _, text := range items {
			others = append(others, read(t, text))
		}
		if got := problems(t, named("p", "{extends: a, forcePullPolicy: true}"), others...); len(got) == 0 || !strings.HasPrefix(got[0], want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
