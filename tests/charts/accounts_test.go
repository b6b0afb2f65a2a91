package charts

import (
	"testing"

	"berth.fn/berth/tests/testchart"
)

func TestPodsKeepThePullSecretsOfTheChartsServiceAccount(t *testing.T) {
	f := newFixture(t, testchart.New("shop", "1.0.0",
		"templates/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\nimagePullSecrets: [{name: team}]\n",
		"templates/web.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"+
			"spec: {template: {spec: {serviceAccountName: web, containers: [{name: web, image: 'example.test/web:1.0'}]}}}\n"))
	f.write("release.yaml", release("shop", "1.0.0"), "source.yaml", source, "berth.yaml", policy+"  imagePullSecrets: [{name: mirror}]\n")
	f.has(f.deploy(f.output("berth render .").Stdout, "shop", "shop shop --namespace apps"), "      - name: mirror\n      - name: team\n")
}
